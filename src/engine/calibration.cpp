#include "engine/calibration.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/text.hpp"
#include "numeric/sorting.hpp"

namespace andon {
namespace {

constexpr double kTailScores = 20;  // independent scores that the tail is fitted on, where there are enough
constexpr double kLeastTailShare = 0.002;
constexpr double kMostTailShare = 0.25;
constexpr double kLeastTailShape = 4;
constexpr double kMostScale = 2;       // times its estimate
constexpr double kKnotSpacing = 0.02;  // on the score's scale

}  // namespace

Calibration::Calibration(std::span<const float> held_out, double independent, double caution) {
  std::vector<float> sorted(held_out.begin(), held_out.end());
  sort_quickly(sorted);
  const auto count = static_cast<double>(sorted.size());
  const double tail_share = std::clamp(kTailScores / independent, kLeastTailShare, kMostTailShare);

  // Tied scores share the chance of the first of them, so the tail starts after a tie.
  std::size_t tail = 0;
  for (std::size_t i = 0; i < sorted.size(); ++i) {
    if (i > 0 && sorted[i] == sorted[i - 1]) continue;
    tail = i;
    const double share = 1 - static_cast<double>(i) / count;
    const auto score = static_cast<float>(-std::log10(share));
    if (knots_.empty() || score >= scores_.back() + kKnotSpacing || share <= tail_share) {
      knots_.push_back(sorted[i]);
      scores_.push_back(std::abs(score));
    }
    if (share <= tail_share) break;
  }

  const float start = knots_.back();
  const auto tail_count = static_cast<double>(sorted.size() - tail);
  double excess = 0;
  for (std::size_t i = tail; i < sorted.size(); ++i) excess += (sorted[i] - start) / tail_count;
  // A tail of ties has no scale of its own, and takes the body's.
  const double body_scale = (start - knots_.front()) / std::max(1.0, std::log(count));
  tail_shape_ = std::max(kLeastTailShape, tail_count / count * independent);
  tail_scale_ = std::max({excess, 0.05 * body_scale, 1e-3 * start, 1e-6}) * (1 + caution / std::sqrt(tail_shape_));
}

float Calibration::operator()(float raw) const {
  if (raw >= knots_.back()) {
    const double excess = (raw - knots_.back()) / (tail_shape_ * tail_scale_);
    const double lomax = std::min(excess, kMostScale - 1);
    const double nats = tail_shape_ * (std::log1p(lomax) + (excess - lomax) / kMostScale);
    return scores_.back() + static_cast<float>(nats / std::numbers::ln10);
  }
  if (!(raw > knots_.front())) return std::isnan(raw) ? raw : 0;
  // A binary search without branches, which could not be predicted.
  std::size_t above = 1;
  for (std::size_t count = knots_.size(); count > 1; count -= count / 2)
    above += count / 2 * static_cast<std::size_t>(knots_[above - 1 + count / 2] <= raw);
  const float fraction = (raw - knots_[above - 1]) / (knots_[above] - knots_[above - 1]);
  return scores_[above - 1] + fraction * (scores_[above] - scores_[above - 1]);
}

void Calibration::save(Writer out) const {
  out.array("knots", knots_);
  out.array("scores", scores_);
  out.number("tail_scale", tail_scale_);
  out.number("tail_shape", tail_shape_);
}

Calibration Calibration::load(const Reader& in) {
  Calibration calibration;
  auto& knots = calibration.knots_ = in.array<float>("knots");
  const auto finite = [](float knot) { return std::isfinite(knot); };
  Reader::require(!knots.empty() && std::ranges::all_of(knots, finite) && std::ranges::is_sorted(knots), "knots");
  calibration.scores_ = in.array<float>("scores", knots.size());
  calibration.tail_scale_ = in.number("tail_scale");
  calibration.tail_shape_ = in.number("tail_shape");
  Reader::require(calibration.tail_scale_ > 0 && calibration.tail_shape_ > 0, "tail_scale");
  return calibration;
}

void warn_of_rough_rate(double false_alarm_rate, double independent_rows, const Context& ctx) {
  if (independent_rows * false_alarm_rate >= 1) return;
  ctx.warn(
      fmt::format("The healthy data is worth {}, too few to confirm a false-alarm rate of {:.3g}%, so the threshold is "
                  "extrapolated. "
                  "That would take about {:.0f} times as much.",
                  counted(static_cast<std::size_t>(independent_rows), "independent row"), 100 * false_alarm_rate,
                  std::ceil(1 / (independent_rows * false_alarm_rate))));
}

}  // namespace andon
