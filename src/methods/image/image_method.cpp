#include "methods/image/image_method.hpp"

#include <array>
#include <numeric>

namespace andon {
namespace {

// About as much as a part moves in its fixture.
constexpr std::array<Warp, 8> kJitters{{{3, 0.011, 0.017},
                                        {-3, -0.017, 0.011},
                                        {7, -0.011, -0.017},
                                        {-7, 0.017, -0.011},
                                        {1, 0.02, 0},
                                        {-1, 0, -0.02},
                                        {5, -0.02, 0.005},
                                        {-5, -0.005, 0.02}}};

}  // namespace

std::vector<View> GoodPatches::probes() const {
  std::vector<View> views;
  for (std::size_t image = 0; image < images() && images() > 1; ++image) views.push_back({image});
  for (std::size_t j = 0; j < kJitters.size() && images() <= kFewShots; ++j)
    views.push_back({j % images(), kJitters[j]});
  return views;
}

FittedDetector cross_fitted(const GoodPatches& good,
                            const std::function<ImageDetectorPtr(std::span<const std::size_t>)>& fit,
                            const Context& ctx) {
  const std::vector<View> probes = good.probes();
  std::vector<std::size_t> all(good.images());
  std::iota(all.begin(), all.end(), 0);
  std::vector<ImageScore> held_out(probes.size());
  for (std::size_t fold = 0; fold < good.folds(); ++fold) {
    std::vector<std::size_t> others = all;
    if (good.folds() > 1) std::erase_if(others, [&](std::size_t image) { return good.fold_of(image) == fold; });
    const ImageDetectorPtr detector = fit(others);
    parallel_each(ctx, probes.size(), [&](std::size_t p) {
      if (good.fold_of(probes[p].image) == fold) held_out[p] = detector->judge(good.patches(probes[p]), ctx);
    });
  }
  return {fit(all), std::move(held_out)};
}

}  // namespace andon
