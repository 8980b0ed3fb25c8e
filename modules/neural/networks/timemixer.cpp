// TimeMixer (Wang et al., 2024): the window at three scales. Seasonal parts pass from fine to coarse and trends from
// coarse to fine, and every scale makes a forecast.
#include <array>

#include "layers.hpp"

namespace andon::neural {
namespace {

constexpr std::size_t kScales = 3;
using Scales = std::array<Tensor, kScales>;

/// The means of pairs of steps, counted from the end.
Tensor halved(const Tensor& x) { return x.slice(1, x.size(1) % 2).reshape({x.size(0), -1, 2, x.size(2)}).mean(2); }

void mix(Pass& pass, Scales& scales) {
  Scales trends;  // these two are [examples, channels, length]
  Scales seasons;
  for (std::size_t s = 0; s < kScales; ++s) {
    trends[s] = moving_average(scales[s]).transpose(1, 2);
    seasons[s] = scales[s].transpose(1, 2) - trends[s];
  }
  const auto pass_on = [&](const Tensor& from, Tensor& to) {
    to = to + dense(pass, dense(pass, from, to.size(2)).relu(), to.size(2));
  };
  for (std::size_t s = 1; s < kScales; ++s) pass_on(seasons[s - 1], seasons[s]);
  for (std::size_t s = kScales - 1; s > 0; --s) pass_on(trends[s], trends[s - 1]);
  for (std::size_t s = 0; s < kScales; ++s) {
    scales[s] = scales[s] + feed_forward(pass, (seasons[s] + trends[s]).transpose(1, 2));
  }
}

}  // namespace

Tensor timemixer(Pass& pass, const Tensor& past) {
  Scales scales{past, halved(past), halved(halved(past))};
  for (Tensor& scale : scales) scale = convolved(pass, scale, pass.width);
  for (Index layer = 0; layer < pass.layers; ++layer) mix(pass, scales);
  return dense(pass, along_time(pass, at::cat({scales[0], scales[1], scales[2]}, 1), pass.horizon), pass.outputs);
}

}  // namespace andon::neural
