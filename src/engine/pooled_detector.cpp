#include "engine/pooled_detector.hpp"

#include <fmt/core.h>

#include <cmath>

namespace andon {
namespace {

constexpr std::size_t kLeastImages = 10;

Matrix mean_patch(const PatchGrid& grid) { return pooled(grid, 1, 1).patches; }

class PooledDetector final : public ImageDetector {
 public:
  PooledDetector(Plan plan, Training training, const Context& ctx) : plan_(std::move(plan)) {
    PatchGrid images(training.rows.rows(), 1, 0);
    images.patches = training.rows;
    centre_ = mean_patch(images);
    for (const Step& step : plan_.prepare) {
      training = (*transforms_.emplace_back(std::static_pointer_cast<const Transform>(fit_step(step, training, ctx))))(
          training, ctx);
    }
    scorer_ = std::static_pointer_cast<const Scorer>(fit_step(plan_.detector, training, ctx));
  }

  PooledDetector(Plan plan, const Reader& in, std::size_t width)
      : plan_(std::move(plan)), centre_(Matrix::load(in, "centre", width)) {
    const std::vector<Reader> stages = in.list("prepare");
    Reader::require(stages.size() == plan_.prepare.size(), "prepare");
    for (std::size_t s = 0; s < stages.size(); ++s) {
      width =
          transforms_
              .emplace_back(std::static_pointer_cast<const Transform>(load_step(plan_.prepare[s], stages[s], width)))
              ->outputs();
    }
    scorer_ = std::static_pointer_cast<const Scorer>(load_step(plan_.detector, in.child("scorer"), width));
  }

  void save(Writer& out) const override {
    centre_.save(out, "centre");
    for (std::size_t s = 0; s < transforms_.size(); ++s)
      save_step(plan_.prepare[s], *transforms_[s], out.append("prepare"));
    save_step(plan_.detector, *scorer_, out.child("scorer"));
  }

  ImageScore judge(const PatchGrid& grid, const Context& ctx) const override {
    Matrix row = mean_patch(grid);
    Picture map = pull_of(grid, row.row(0));
    for (const auto& transform : transforms_) {
      State state = transform->start();
      row = (*transform)(row, state, ctx);
    }
    State state = scorer_->start();
    return {(*scorer_)(row, state, ctx).score[0], std::move(map)};
  }

 private:
  /// How far each patch draws the image's mean away from the good images'.
  Picture pull_of(const PatchGrid& grid, std::span<const float> mean) const {
    std::vector<float> direction(mean.size());
    std::ranges::transform(mean, centre_.row(0), direction.begin(), std::minus{});
    Picture map(grid.width, grid.height);
    for (std::size_t p = 0; p < map.values.size(); ++p) {
      float pull = 0;
      for (std::size_t c = 0; c < mean.size(); ++c) pull += direction[c] * (grid.patches(p, c) - centre_(0, c));
      map.values[p] = std::sqrt(std::max(pull, 0.0F));
    }
    return map;
  }

  Plan plan_;
  Matrix centre_;
  std::vector<std::shared_ptr<const Transform>> transforms_;
  std::shared_ptr<const Scorer> scorer_;
};

}  // namespace

FittedDetector fit_pooled(const Plan& plan, const GoodPatches& good, const Context& ctx) {
  if (good.images() < kLeastImages) {
    throw Error(ErrorCode::fit_failed, fmt::format("A detector for tables needs at least {} good images", kLeastImages),
                "");
  }
  Matrix means;
  for (std::size_t image = 0; image < good.images(); ++image) means.append(mean_patch(good.patches({image})));
  const auto fit = [&](std::span<const std::size_t> images) {
    return std::make_shared<PooledDetector>(
        plan, Training{.rows = select_rows(means, images), .withheld = good.images() - images.size()}, ctx);
  };
  return cross_fitted(good, fit, ctx);
}

ImageDetectorPtr load_pooled(const Plan& plan, const Reader& in, std::size_t channels) {
  return std::make_shared<PooledDetector>(plan, in, channels);
}

}  // namespace andon
