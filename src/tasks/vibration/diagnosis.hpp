// Looks for a bearing's impacts in the envelope spectrum, and measures the orders of its shaft. See docs/vibration.md.
#pragma once

#include "tasks/vibration/bearing.hpp"

namespace andon {

/// The score from which the evidence for a fault is clear enough to name it.
inline constexpr float kClearEvidence = 2;
inline constexpr std::size_t kShaftOrders = 3;
inline constexpr std::size_t kShownEnvelopePoints = 600;

struct Impacts {
  std::size_t part = 0;
  float score = 0;
  double hertz = 0;
  double band_from = 0;  // in hertz
  double band_to = 0;
};

struct ShaftLine {
  float level = 0;  // the natural logarithm of its RMS
  bool stands_out = false;
  bool is_mains = false;  // it lies where the mains hum, and so need not be the shaft's
};

/// Of one channel.
struct Diagnosis {
  double shaft_hertz = 0;          // refined from the signal, where that shows it
  std::vector<ShaftLine> shaft;    // from once a turn; empty if the snapshot has too few turns
  std::optional<Impacts> impacts;  // of the likeliest part; nothing if the snapshot could show none
  /// The envelope spectrum of that part's band over its floor, from zero to `shown_orders`.
  std::vector<float> envelope;
};

double shown_orders(const Bearing& bearing);

Diagnosis diagnose(std::span<const float> signal, double sample_rate, const Bearing& bearing);

}  // namespace andon
