// Logical faults: an image must match one good image as a whole, cell for cell. Pieces that each occur in some good
// image, but not there or not together, leave no such match. Cells are compared by their Mahalanobis distance, so
// that the ways in which good parts differ count less.
#include <cmath>

#include "methods/image/image_method.hpp"
#include "methods/image/projection.hpp"
#include "numeric/linear_map.hpp"
#include "numeric/neighbours.hpp"

namespace andon::methods::composition {
namespace {

constexpr Param<int> kCells{"cells", 12, 1, 24, "Cells along each side; fewer let the pieces move more."};
constexpr Param<double> kRidge{"ridge", 2, 0.01, 1e6, "Added to each variance of a cell, as a share of the mean one."};
constexpr std::size_t kDimensions = 128;
constexpr double kWorstShare = 1.0 / 16;  // of the cells, whose mean distance is that between two images

Matrix layout_of(const PatchGrid& grid, std::size_t side, const Projection& projection) {
  return projection(pooled(grid, side, side).patches);
}

class Layouts final : public ImageDetector {
 public:
  /// `cells` holds one good image's after another.
  Layouts(std::size_t side, Projection projection, Matrix cells)
      : side_(side), projection_(std::move(projection)), cells_(std::move(cells)) {}

  void save(Writer& out) const override {
    projection_.save(out);
    cells_.save(out, "cells");
  }

  ImageScore judge(const PatchGrid& grid, const Context& /*ctx*/) const override {
    const Matrix layout = layout_of(grid, side_, projection_);
    ImageScore nearest;
    Picture map(side_, side_);
    for (std::size_t first = 0; first < cells_.rows(); first += layout.rows()) {
      for (std::size_t cell = 0; cell < layout.rows(); ++cell) {
        map.values[cell] = std::sqrt(squared_distance(layout.row(cell), cells_.row(first + cell)));
      }
      const float distance = mean_of_highest(map, kWorstShare);
      if (first == 0 || distance < nearest.score) nearest = {distance, map};
    }
    return nearest;
  }

  ImageDetectorPtr taught(const PatchGrid& grid, const Context& /*ctx*/) const override {
    Matrix cells = cells_;
    cells.append(layout_of(grid, side_, projection_));
    return std::make_shared<Layouts>(side_, projection_, std::move(cells));
  }

 private:
  std::size_t side_;
  Projection projection_;
  Matrix cells_;
};

/// Gives the map that evens out how the images differ from each other at the same place.
Dense evening(std::span<const Matrix> layouts, std::span<const std::size_t> images, double ridge) {
  Matrix mean(layouts[0].rows(), layouts[0].cols());
  for (const std::size_t image : images) {
    for (std::size_t i = 0; i < mean.values().size(); ++i)
      mean.values()[i] += layouts[image].values()[i] / static_cast<float>(images.size());
  }
  Scatter scatter(mean.cols());
  for (const std::size_t image : images) {
    Matrix offsets = layouts[image];
    std::ranges::transform(offsets.values(), mean.values(), offsets.values().begin(), std::minus{});
    scatter.add(offsets);
  }
  Dense covariance = scatter.covariance();
  double variance = 0;
  for (std::size_t j = 0; j < mean.cols(); ++j) variance += covariance(j, j) / static_cast<double>(mean.cols());
  for (double& value : covariance.values) value = variance > 0 ? value / (ridge * variance) : 0;
  for (std::size_t j = 0; j < mean.cols(); ++j) covariance(j, j) += 1;
  return whitening(covariance);
}

FittedDetector fit(const GoodPatches& good, const Params& params, const Context& ctx) {
  const std::size_t side = params[kCells];
  const Projection projection(good.patches({}).channels(), kDimensions, ctx.seed);
  std::vector<Matrix> layouts(good.images());
  parallel_each(ctx, layouts.size(),
                [&](std::size_t image) { layouts[image] = layout_of(good.patches({image}), side, projection); });
  const auto fit_on = [&](std::span<const std::size_t> images) {
    const Dense weights = evening(layouts, images, params[kRidge]);
    const LinearMap even(weights, std::vector<double>(weights.cols));
    Matrix cells;
    for (const std::size_t image : images) cells.append(even.apply(layouts[image], ctx));
    return std::make_shared<Layouts>(side, projection.followed_by(weights), std::move(cells));
  };
  return cross_fitted(good, fit_on, ctx);
}

ImageDetectorPtr load(const Reader& in, const Params& params, std::size_t channels) {
  const std::size_t side = params[kCells];
  Projection projection(in, channels);
  Matrix cells = Matrix::load(in, "cells", projection.outputs());
  Reader::require(cells.rows() % (side * side) == 0, "cells");
  return std::make_shared<Layouts>(side, std::move(projection), std::move(cells));
}

Cost cost(GridShape shape, const Params& params) {
  const double per_image =
      shape.patches * shape.channels + Cost::kAlgebra * shape.images * std::pow(params[kCells], 2) * kDimensions;
  return {.fit = 2 * shape.images * per_image, .per_row = per_image};
}

constexpr ImageDetection kDetection{
    .finding = "odd composition", .local = false, .partner = "dinov2_small", .cost = cost, .fit = fit, .load = load};

}  // namespace

Method composition() {
  return {.name = "composition",
          .summary = "Flags wrong, missing and misplaced pieces; for parts that lie the same way.",
          .needs = 0,
          .params = {kCells, kRidge},
          .image_detection = &kDetection};
}

}  // namespace andon::methods::composition
