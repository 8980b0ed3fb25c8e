#pragma once

#include <span>
#include <vector>

#include "engine/detector_model.hpp"

namespace andon {

/// Remembers where each sensor read before an event, and so tells whether it has come back. A score cannot tell that,
/// because plans that follow drift get used to a new level. Readings come one for each schema column.
class SensorLevels {
 public:
  explicit SensorLevels(const DetectorModel& model);

  /// Takes a row that lies outside any event.
  void learn(std::span<const double> readings);
  /// Whether a sensor that left its level for `peak` is still over half of the way there, or outside its
  /// healthy range.
  bool is_off(std::size_t column, double reading, double peak) const;
  /// Returns 1 or -1 for a reading above or below the healthy range, or else clearly above or below the level.
  /// Otherwise it returns 0.
  int side_of(std::size_t column, double reading) const;
  /// Whether it has gone clearly further than `peak`.
  bool is_worse(std::size_t column, double reading, double peak) const;

  void save(Writer& out) const;
  void load(const Reader& in);

 private:
  struct Healthy {
    double least = NAN;
    double centre = NAN;  // NaN for a column that is no number
    double most = NAN;
  };

  std::vector<Healthy> healthy_;
  std::vector<double> levels_;
  std::vector<double> spreads_;  // the mean distance of a reading from its level
  std::vector<double> counts_;   // of the readings, up to the length of the memory
};

}  // namespace andon
