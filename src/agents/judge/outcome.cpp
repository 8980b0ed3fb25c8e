#include "agents/judge/outcome.hpp"

namespace andon {

std::vector<Metrics> measure_members(Scores blend, MatrixView members, std::span<const std::int8_t> labels,
                                     double false_alarm_rate) {
  const double threshold = threshold_for(false_alarm_rate);
  std::vector<Metrics> metrics;
  for (std::size_t m = 0; m < members.cols; ++m) {
    for (std::size_t i = 0; i < blend.size(); ++i) {
      if (blend.judged(i)) blend.alarm[i] = (blend.score[i] = members(i, m)) < threshold ? 0 : 1;
    }
    metrics.push_back(measure(blend, labels));
  }
  return metrics;
}

Record record_of(const Plan& plan, const Metrics& metrics, const Brief& brief) {
  return {plan,
          !metrics.auroc,
          metrics.auroc.value_or(Record().auroc),
          metrics.auprc.value_or(0),
          metrics.false_alarm_rate.value_or(0),
          estimated_seconds(plan, brief.fitting, brief.scored_rows)};
}

}  // namespace andon
