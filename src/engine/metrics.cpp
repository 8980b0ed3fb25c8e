#include "engine/metrics.hpp"

#include <algorithm>

#include "data/table.hpp"

namespace andon {
namespace {

constexpr double kCurveSpacing = 0.005;

/// Tied scores share a threshold.
void add_ranking(Metrics& metrics, std::vector<std::pair<float, bool>> labelled) {
  std::sort(labelled.begin(), labelled.end(), [](auto a, auto b) { return a.first > b.first; });
  double auroc = 0;
  double auprc = 0;
  std::size_t hits = 0;
  CurvePoint last;
  for (std::size_t seen = 1; seen <= labelled.size(); ++seen) {
    if (labelled[seen - 1].second) ++hits;
    if (seen < labelled.size() && labelled[seen].first == labelled[seen - 1].first) continue;
    const CurvePoint point{ratio(seen - hits, metrics.healthy), ratio(hits, metrics.faulty), ratio(hits, seen)};
    auroc += (point.false_alarm_rate - last.false_alarm_rate) * (point.recall + last.recall) / 2;
    auprc += (point.recall - last.recall) * point.precision;
    last = point;
    metrics.f1_max = std::max(metrics.f1_max.value_or(0), ratio(2 * hits, seen + metrics.faulty));

    const auto along = [](const CurvePoint& at) { return at.false_alarm_rate + at.recall; };
    if (metrics.curve.empty() || seen == labelled.size() ||
        along(point) - along(metrics.curve.back()) >= kCurveSpacing) {
      metrics.curve.push_back(point);
    }
  }
  metrics.auroc = auroc;
  metrics.auprc = auprc;
}

}  // namespace

Metrics measure(const Scores& scores, std::span<const std::int8_t> labels) {
  Metrics metrics;
  std::vector<std::pair<float, bool>> labelled;
  std::size_t caught = 0;
  std::size_t false_alarms = 0;
  for (std::size_t row = 0; row < scores.size(); ++row) {
    if (labels[row] == kUnlabelled || !scores.judged(row)) continue;
    const bool faulty = labels[row] == 1;
    labelled.emplace_back(scores.score[row], faulty);
    ++(faulty ? metrics.faulty : metrics.healthy);
    (faulty ? caught : false_alarms) += scores.alarm[row];
  }
  if (metrics.healthy > 0) metrics.false_alarm_rate = ratio(false_alarms, metrics.healthy);
  if (metrics.faulty > 0) {
    metrics.recall = ratio(caught, metrics.faulty);
    if (caught + false_alarms > 0) metrics.precision = ratio(caught, caught + false_alarms);
    metrics.f1 = ratio(2 * caught, caught + false_alarms + metrics.faulty);
    metrics.f1_always_alarm = ratio(2 * metrics.faulty, 2 * metrics.faulty + metrics.healthy);
    if (metrics.healthy > 0) add_ranking(metrics, std::move(labelled));
  }
  return metrics;
}

}  // namespace andon
