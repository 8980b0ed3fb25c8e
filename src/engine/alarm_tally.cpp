#include "engine/alarm_tally.hpp"

#include <algorithm>
#include <cmath>

#include "engine/scores.hpp"

namespace andon {
namespace {

constexpr double kTallyChance = 0.001;
constexpr double kRoundedChance = 1e-12;  // smaller ones are lost in the rounding

/// Gives P(at least `count`) for a Poisson count whose `mean` was itself estimated from `evidence` cases. That is a
/// negative binomial.
double chance_of_count(double count, double mean, double evidence) {
  const double odds = mean / (mean + evidence);
  double log_term = evidence * std::log1p(-odds);
  double below = 0;
  for (std::size_t k = 0; static_cast<double>(k) + 1 <= count; ++k) {
    below += std::exp(log_term);
    log_term += std::log(odds * (static_cast<double>(k) + evidence) / static_cast<double>(k + 1));
  }
  return 1 - below;
}

}  // namespace

void AlarmTally::add(float score) {
  const auto threshold = static_cast<float>(threshold_for(rate_));
  highest_ = std::max(highest_, score);
  for (std::size_t d = 0; d < above_.size() && score >= threshold + static_cast<float>(d); ++d) ++above_[d];
}

double AlarmTally::margin_of_height(double tries) const {
  return above_[0] > 0 ? highest_ - std::log10(tries / (5 * kTallyChance)) : -HUGE_VAL;
}

double AlarmTally::margin_of_count(double tries, double calibrated_on, double correlation) const {
  double rate = rate_;
  double least = 1;
  for (const std::size_t count : above_) {
    const double evidence = std::max(2.0, calibrated_on * rate);
    least = std::min(least, chance_of_count(static_cast<double>(count) / correlation, tries * rate, evidence));
    rate /= 10;
  }
  return std::log10(kTallyChance / std::max(least, kRoundedChance));
}

}  // namespace andon
