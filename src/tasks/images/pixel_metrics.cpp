#include "tasks/images/pixel_metrics.hpp"

#include <algorithm>
#include <cmath>

namespace andon {
namespace {

constexpr std::size_t kBins = 1U << 15U;
constexpr double kMostFalseAlarms = 0.3;

/// Rises with the heat, and is finest around the usual values.
std::size_t bin_of(float heat) {
  return std::min(kBins - 1, static_cast<std::size_t>((1 + heat / (1 + std::abs(heat))) * (0.5F * kBins)));
}

}  // namespace

PixelTally::PixelTally() : bins_(kBins) {}

void PixelTally::add(const Picture& heat, const Regions& defects) {
  ++counts_.images;
  counts_.regions += defects.areas.size();
  for (std::size_t pixel = 0; pixel < heat.values.size(); ++pixel) {
    Bin& bin = bins_[bin_of(heat.values[pixel])];
    const std::int32_t region = defects.of_pixel.empty() ? 0 : defects.of_pixel[pixel];
    ++(region == 0 ? bin.good : bin.faulty);
    if (region != 0) bin.regions += 1 / static_cast<double>(defects.areas[region - 1]);
  }
}

std::optional<PixelMetrics> PixelTally::metrics() const {
  Bin total;
  for (const Bin& bin : bins_) total = {total.good + bin.good, total.faulty + bin.faulty, total.regions + bin.regions};
  if (total.good == 0 || total.faulty == 0) return {};

  PixelMetrics metrics = counts_;
  Bin passed;  // as shares of the totals
  for (std::size_t index = kBins; index-- > 0;) {
    const Bin& bin = bins_[index];
    const Bin step{bin.good / total.good, bin.faulty / total.faulty, bin.regions / total.regions};
    metrics.auroc += step.good * (passed.faulty + step.faulty / 2);
    if (const double within = std::min(step.good, kMostFalseAlarms - passed.good); within > 0) {
      metrics.aupro += within * (passed.regions + step.regions * within / step.good / 2) / kMostFalseAlarms;
    }
    passed = {passed.good + step.good, passed.faulty + step.faulty, passed.regions + step.regions};
  }
  return metrics;
}

}  // namespace andon
