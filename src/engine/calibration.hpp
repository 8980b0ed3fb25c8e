#pragma once

#include <span>
#include <vector>

#include "core/archive.hpp"
#include "core/context.hpp"

namespace andon {

/// Maps a raw score to -log10 of the chance that healthy data scores as high. It is continuous and never stops rising.
///
/// The body is the held-out scores' own distribution. The tail is exponential with an uncertain scale, whose predictive
/// law is a Lomax: the fewer independent scores it rests on, the heavier it is. Far out it turns exponential again, at
/// twice the scale, so that a gross fault stands out however short the history.
class Calibration {
 public:
  Calibration() = default;
  /// `independent` is how many independent scores `held_out` is worth. `caution` stretches the tail by that many
  /// standard errors of its scale.
  Calibration(std::span<const float> held_out, double independent, double caution = 0);

  float operator()(float raw) const;

  void save(Writer out) const;
  static Calibration load(const Reader& in);

 private:
  std::vector<float> knots_;   // raw scores, strictly rising; the last is where the tail starts
  std::vector<float> scores_;  // at the knots
  double tail_scale_ = 1;
  double tail_shape_ = 1;
};

/// Warns if so many independent healthy scores cannot vouch for the rate.
void warn_of_rough_rate(double false_alarm_rate, double independent_rows, const Context& ctx);

}  // namespace andon
