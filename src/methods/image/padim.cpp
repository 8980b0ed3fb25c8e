// PaDiM (Defard et al., 2021): a Gaussian for each place in the image. It takes random sums of the channels where the
// paper takes some of them, and a ridge in proportion to the variance, since features differ in scale.
#include <cmath>

#include "methods/image/image_method.hpp"
#include "methods/image/projection.hpp"
#include "numeric/linalg.hpp"
#include "numeric/spans.hpp"

namespace andon::methods::padim {
namespace {

constexpr Param<int> kDimensions{"dimensions", 64, 1, 128, "The features are projected to this many."};
constexpr Param<double> kRidge{"ridge", 0.1, 1e-4, 100, "Added to each variance, as a share of the mean one."};
constexpr double kMostPlaces = 1600;

struct Places {
  std::size_t width;
  std::size_t height;
  Projection projection;

  std::size_t count() const { return width * height; }
  Matrix of(const PatchGrid& grid) const { return projection(pooled(grid, width, height).patches); }
};

class Gaussians final : public ImageDetector {
 public:
  /// A row of `whitenings` is one place's lower triangle, row by row.
  Gaussians(Places places, Matrix means, Matrix whitenings)
      : places_(std::move(places)), means_(std::move(means)), whitenings_(std::move(whitenings)) {}

  void save(Writer& out) const override {
    out.count("width", places_.width);
    places_.projection.save(out);
    means_.save(out, "means");
    whitenings_.save(out, "whitenings");
  }

  ImageScore judge(const PatchGrid& grid, const Context& /*ctx*/) const override {
    Matrix offsets = places_.of(grid);
    Picture map(places_.width, places_.height);
    for (std::size_t place = 0; place < places_.count(); ++place) {
      const std::span<float> offset = offsets.row(place);
      const float* weights = whitenings_.row(place).data();
      float squares = 0;
      for (std::size_t i = 0; i < offset.size(); weights += ++i) {
        offset[i] -= means_(place, i);
        float whitened = 0;
#pragma omp simd reduction(+ : whitened)
        for (std::size_t j = 0; j <= i; ++j) whitened += weights[j] * offset[j];
        squares += whitened * whitened;
      }
      map.values[place] = std::sqrt(squares);
    }
    return {mean_of_highest(map, 0), std::move(map)};
  }

 private:
  Places places_;
  Matrix means_;
  Matrix whitenings_;
};

ImageDetectorPtr fit_on(const Places& places, std::span<const Matrix> features, std::span<const std::size_t> images,
                        double ridge, const Context& ctx) {
  const std::size_t width = places.projection.outputs();
  const auto count = static_cast<float>(images.size());
  Matrix means(places.count(), width);
  double squares = 0;
  for (const std::size_t image : images) {
    squares += squared_norm(features[image].values()) / count;
    for (std::size_t i = 0; i < means.values().size(); ++i) means.values()[i] += features[image].values()[i] / count;
  }
  // One image has no variance, so a little of the features' own size stands in.
  const double variance = std::max({squares - squared_norm(means.values()), 1e-3 * squares, 1e-12}) /
                          static_cast<double>(means.values().size());

  Matrix whitenings(places.count(), width * (width + 1) / 2);
  parallel_each(ctx, places.count(), [&](std::size_t place) {
    Matrix centred(images.size(), width);
    for (std::size_t i = 0; i < images.size(); ++i) {
      std::ranges::transform(features[images[i]].row(place), means.row(place), centred.row(i).begin(), std::minus{});
    }
    Dense covariance = scatter_of(centred).covariance();
    for (std::size_t j = 0; j < width; ++j) covariance(j, j) += ridge * variance;
    const Dense lower = whitening(covariance);
    float* out = whitenings.row(place).data();
    for (std::size_t i = 0; i < width; ++i) {
      for (std::size_t j = 0; j <= i; ++j) *out++ = static_cast<float>(lower(i, j));
    }
  });
  return std::make_shared<Gaussians>(places, std::move(means), std::move(whitenings));
}

FittedDetector fit(const GoodPatches& good, const Params& params, const Context& ctx) {
  const PatchGrid first = good.patches({});
  const double shrink = std::min(1.0, std::sqrt(kMostPlaces / static_cast<double>(first.patches.rows())));
  const auto side = [&](std::size_t cells) {
    return static_cast<std::size_t>(std::ceil(shrink * static_cast<double>(cells)));
  };
  const Places places{side(first.width), side(first.height),
                      Projection(first.channels(), params[kDimensions], ctx.seed)};
  std::vector<Matrix> features(good.images());
  parallel_each(ctx, features.size(), [&](std::size_t image) { features[image] = places.of(good.patches({image})); });
  return cross_fitted(good, [&](auto images) { return fit_on(places, features, images, params[kRidge], ctx); }, ctx);
}

ImageDetectorPtr load(const Reader& in, const Params& /*params*/, std::size_t channels) {
  Projection projection(in, channels);
  const std::size_t dimensions = projection.outputs();
  Matrix means = Matrix::load(in, "means", dimensions);
  Matrix whitenings = Matrix::load(in, "whitenings", dimensions * (dimensions + 1) / 2);
  const std::size_t width = in.count("width");
  Reader::require(width > 0 && means.rows() % width == 0 && whitenings.rows() == means.rows(), "means");
  Places places{width, means.rows() / width, std::move(projection)};
  return std::make_shared<Gaussians>(std::move(places), std::move(means), std::move(whitenings));
}

Cost cost(GridShape shape, const Params& params) {
  const double places = std::min(shape.patches, kMostPlaces);
  const double width = params[kDimensions];
  const double per_image =
      shape.patches * shape.channels + places * width * (Cost::kKernel * shape.channels + Cost::kAlgebra * width);
  return {.fit = 2 * shape.images * per_image + 6 * Cost::kAlgebra * places * width * width * (width + shape.images),
          .per_row = per_image};
}

constexpr ImageDetection kDetection{
    .finding = "local defect", .partner = "resnet18", .cost = cost, .fit = fit, .load = load};

}  // namespace

Method padim() {
  return {.name = "padim",
          .summary = "Flags a place unlike the same place in good images; for parts held in a fixture.",
          .needs = 0,
          .params = {kDimensions, kRidge},
          .image_detection = &kDetection};
}

}  // namespace andon::methods::padim
