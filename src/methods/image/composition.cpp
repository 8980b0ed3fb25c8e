// Logical faults: an image is rebuilt as a whole, by a ridge regression on the good images. Pieces that each occur in
// some good image, but not there or not together, cannot be rebuilt, and leave a residual in their cells.
#include <cmath>

#include "methods/image/image_method.hpp"
#include "methods/image/projection.hpp"
#include "numeric/linalg.hpp"
#include "numeric/neighbours.hpp"
#include "numeric/spans.hpp"

namespace andon::methods::composition {
namespace {

constexpr Param<int> kCells{"cells", 14, 1, 24, "Cells along each side of a square; fewer let the pieces move more."};
constexpr Param<double> kRidge{
    "ridge", 0.1, 0.001, 1e6,
    "The regression's penalty, as a share of a good image's squared distance from their mean."};
constexpr std::size_t kDimensions = 128;
constexpr std::size_t kMostDirections = 128;
constexpr double kWorstShare = 0.015;  // of the cells, whose mean residual is the score
constexpr float kTaughtShare = 0.95F;  // of a taught image's residual is rebuilt from then on

/// Turns a grid of any size into the same few cells.
struct Layout {
  std::size_t across;
  std::size_t down;
  Projection projection;

  Matrix operator()(const PatchGrid& grid) const { return projection(pooled(grid, across, down).patches); }
};

class Subspace final : public ImageDetector {
 public:
  /// `rows` has the good images' mean layout, and then their principal directions. The square of a direction's length
  /// is the share of it that is rebuilt.
  Subspace(Layout layout, Matrix rows) : layout_(std::move(layout)), rows_(std::move(rows)) {}

  void save(Writer& out) const override {
    out.count("across", layout_.across);
    out.count("down", layout_.down);
    layout_.projection.save(out);
    rows_.save(out, "subspace");
  }

  ImageScore judge(const PatchGrid& grid, const Context& /*ctx*/) const override {
    const Matrix residual = residual_of(grid);
    Picture map(layout_.across, layout_.down);
    for (std::size_t cell = 0; cell < residual.rows(); ++cell)
      map.values[cell] = static_cast<float>(std::sqrt(squared_norm(residual.row(cell))));
    return {mean_of_highest(map, kWorstShare), std::move(map)};
  }

  ImageDetectorPtr taught(const PatchGrid& grid, const Context& /*ctx*/) const override {
    Matrix direction(1, rows_.cols());
    std::ranges::copy(residual_of(grid).values(), direction.values().begin());
    normalise_rows(direction);
    change_each(direction.values(), [](float value) { return std::sqrt(kTaughtShare) * value; });
    Matrix rows = rows_;
    rows.append(direction);
    return std::make_shared<Subspace>(layout_, std::move(rows));
  }

 private:
  /// The directions are taken out in turn, since a taught one is not orthogonal to the others.
  Matrix residual_of(const PatchGrid& grid) const {
    Matrix residual = layout_(grid);
    const std::span<float> left = residual.values();
    std::ranges::transform(left, rows_.row(0), left.begin(), std::minus{});
    for (std::size_t r = 1; r < rows_.rows(); ++r) {
      const float* direction = rows_.row(r).data();
      float along = 0;
#pragma omp simd reduction(+ : along)
      for (std::size_t i = 0; i < left.size(); ++i) along += left[i] * direction[i];
#pragma omp simd
      for (std::size_t i = 0; i < left.size(); ++i) left[i] -= along * direction[i];
    }
    return residual;
  }

  Layout layout_;
  Matrix rows_;
};

/// What format 1 stored: an image must match one good image, cell for cell.
class NearestLayout final : public ImageDetector {
 public:
  /// `cells` holds one good image's after another.
  NearestLayout(Layout layout, Matrix cells) : layout_(std::move(layout)), cells_(std::move(cells)) {}

  void save(Writer& out) const override {
    layout_.projection.save(out);
    cells_.save(out, "cells");
  }

  ImageScore judge(const PatchGrid& grid, const Context& /*ctx*/) const override {
    const Matrix own = layout_(grid);
    ImageScore nearest;
    Picture map(layout_.across, layout_.down);
    for (std::size_t first = 0; first < cells_.rows(); first += own.rows()) {
      for (std::size_t cell = 0; cell < own.rows(); ++cell)
        map.values[cell] = std::sqrt(squared_distance(own.row(cell), cells_.row(first + cell)));
      const float distance = mean_of_highest(map, 1.0 / 16);
      if (first == 0 || distance < nearest.score) nearest = {distance, map};
    }
    return nearest;
  }

  ImageDetectorPtr taught(const PatchGrid& grid, const Context& /*ctx*/) const override {
    Matrix cells = cells_;
    cells.append(layout_(grid));
    return std::make_shared<NearestLayout>(layout_, std::move(cells));
  }

 private:
  Layout layout_;
  Matrix cells_;
};

Matrix times_transposed(MatrixView left, MatrixView right) {
  Matrix result(left.rows, right.rows);
  kernels::multiply(left, kernels::Panels(right, 1, std::vector<float>(right.rows), 0), result.values().data());
  return result;
}

/// Gives the rows of a Subspace. Images are far fewer than their values, so the directions come from their products.
Matrix subspace_of(Matrix layouts, double ridge) {
  const std::size_t count = layouts.rows();
  Matrix rows(1, layouts.cols());
  for (std::size_t i = 0; i < count; ++i) {
    std::ranges::transform(rows.row(0), layouts.row(i), rows.values().begin(),
                           [&](float sum, float value) { return sum + value / static_cast<float>(count); });
  }
  Matrix by_value(layouts.cols(), count);
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t j = 0; j < layouts.cols(); ++j) by_value(j, i) = layouts(i, j) -= rows(0, j);
  }
  Dense products(count, count);
  std::ranges::copy(times_transposed(layouts, layouts).values(), products.values.begin());
  const double damping = ridge * squared_norm(layouts.values()) / static_cast<double>(count);
  if (count == 1 || damping == 0) return rows;

  const Spectrum spectrum = eigen_decomposition(products);
  Matrix weights(std::min(count - 1, kMostDirections), count);
  for (std::size_t d = 0; d < weights.rows(); ++d) {
    for (std::size_t i = 0; i < count; ++i)
      weights(d, i) =
          static_cast<float>(spectrum.vectors(i, d) / std::sqrt(std::max(spectrum.values[d], 0.0) + damping));
  }
  rows.append(times_transposed(weights, by_value));
  return rows;
}

FittedDetector fit(const GoodPatches& good, const Params& params, const Context& ctx) {
  const PatchGrid first = good.patches({});
  const double stretch = std::sqrt(static_cast<double>(first.width) / static_cast<double>(first.height));
  const auto cells = [&](double scale) { return std::max<std::size_t>(1, std::lround(params[kCells] * scale)); };
  const Layout layout{cells(stretch), cells(1 / stretch), {first.channels(), kDimensions, ctx.seed}};
  Matrix layouts(good.images(), layout.across * layout.down * layout.projection.outputs());
  parallel_each(ctx, layouts.rows(), [&](std::size_t image) {
    std::ranges::copy(layout(good.patches({image})).values(), layouts.row(image).begin());
  });
  const auto fit_on = [&](std::span<const std::size_t> images) {
    return std::make_shared<Subspace>(layout, subspace_of(select_rows(layouts, images), params[kRidge]));
  };
  return cross_fitted(good, fit_on, ctx);
}

ImageDetectorPtr load(const Reader& in, const Params& params, std::size_t channels) {
  constexpr std::size_t kMostAlongSide = 1024;
  Projection projection(in, channels);
  const std::size_t outputs = projection.outputs();
  if (in.has("cells")) {
    const std::size_t side = params[kCells];
    Matrix cells = Matrix::load(in, "cells", outputs);
    Reader::require(cells.rows() % (side * side) == 0, "cells");
    return std::make_shared<NearestLayout>(Layout{side, side, std::move(projection)}, std::move(cells));
  }
  Layout layout{in.count("across", kMostAlongSide), in.count("down", kMostAlongSide), std::move(projection)};
  Reader::require(layout.across * layout.down > 0, "across");
  Matrix rows = Matrix::load(in, "subspace", layout.across * layout.down * outputs);
  return std::make_shared<Subspace>(std::move(layout), std::move(rows));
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
          .format = 2,
          .image_detection = &kDetection};
}

}  // namespace andon::methods::composition
