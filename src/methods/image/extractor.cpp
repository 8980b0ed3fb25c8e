#include "methods/image/extractor.hpp"

#include <algorithm>
#include <cmath>

#include "numeric/spans.hpp"

namespace andon {
namespace {

constexpr double kOverlap = 60;         // pixels, rounded to whole units
constexpr double kMostAspect = 256;     // a narrower strip is squeezed
constexpr double kTileSlack = 1.15;     // rounding to units must not bring tiles about
constexpr float kMostOverexposure = 1;  // beyond black or white, as a share of their distance

double size_of(const Params& params) { return params.values.at(std::string(size_param(0).name)); }

/// Tiles of one length that cover a side, in units. Each patch comes from the tile in which it lies furthest inside.
struct Tiling {
  std::size_t side;
  std::size_t count = 1;
  std::size_t length = side;

  Tiling(std::size_t whole, std::size_t most, std::size_t overlap) : side(whole) {
    if (whole <= most) return;
    count = (whole - overlap + most - overlap - 1) / (most - overlap);
    length = (whole + (count - 1) * overlap + count - 1) / count;
  }

  std::size_t start(std::size_t tile) const { return count == 1 ? 0 : tile * (side - length) / (count - 1); }
  std::size_t kept_from(std::size_t tile) const {
    if (tile == 0) return 0;
    return tile == count ? side : (start(tile - 1) + length + start(tile)) / 2;
  }
};

}  // namespace

Picture cropped(const Picture& picture, const Box& box) {
  Picture crop(box.width, box.height, picture.channels);
  for (std::size_t y = 0; y < box.height; ++y) {
    std::copy_n(&picture.values[((box.y + y) * picture.width + box.x) * picture.channels], box.width * picture.channels,
                &crop.at(0, y));
  }
  return crop;
}

Picture exposed(Picture picture, Exposure exposure) {
  change_each(picture.values, [&](float value) {
    return std::clamp((value - exposure.black) / (exposure.white - exposure.black), -kMostOverexposure,
                      1 + kMostOverexposure);
  });
  return picture;
}

Extractor::Extractor(const Method& method, Params params, const std::string& sha256, const NeuralOptions& options,
                     const Context& ctx)
    : features_(*method.image_features), params_(std::move(params)) {
  if (features_.repository.empty()) return;
  const Weights weights = neural_module().weights(features_.repository, sha256, options, ctx);
  sha256_ = weights.sha256;
  NeuralOptions own = options;
  own.integer_products = params_[kIntegers] == 1;
  backbone_ = neural_module().backbone(features_.architecture, weights, own, ctx);
}

PatchGrid Extractor::operator()(const Photo& photo, Exposure exposure, const Retouch& retouch, const Warp& warp) const {
  const PhotoFormat format = photo.format();
  const double aspect =
      std::clamp(static_cast<double>(format.width) / static_cast<double>(format.height), 1 / kMostAspect, kMostAspect);
  const auto side = [&](double pixels) {
    return features_.unit * std::max<std::size_t>(2, std::lround(pixels / static_cast<double>(features_.unit)));
  };
  Picture picture = exposed(
      photo.resized(side(size_of(params_) * std::sqrt(aspect)), side(size_of(params_) / std::sqrt(aspect))), exposure);
  if (retouch) retouch(picture);
  if (warp != Warp{}) picture = image_tools().warped(picture, warp);
  if (static_cast<double>(picture.width * picture.height) > kTileSlack * std::pow(params_[kTile], 2))
    return tiled(picture);
  return features_.extract(picture, backbone_.get(), params_);
}

PatchGrid Extractor::tiled(const Picture& picture) const {
  const std::size_t unit = features_.unit;
  const std::size_t per_unit = unit / features_.patch_side(params_);
  const std::size_t most = params_[kTile] / unit;
  const std::size_t overlap = std::min<std::size_t>(most / 2, std::lround(kOverlap / static_cast<double>(unit)));
  const Tiling across(picture.width / unit, most, overlap);
  const Tiling down(picture.height / unit, most, overlap);

  PatchGrid grid(across.side * per_unit, down.side * per_unit, channels());
  for (std::size_t row = 0; row < down.count; ++row) {
    for (std::size_t column = 0; column < across.count; ++column) {
      const std::size_t left = across.start(column);
      const std::size_t top = down.start(row);
      const Box box{left * unit, top * unit, across.length * unit, down.length * unit};
      const PatchGrid tile = features_.extract(cropped(picture, box), backbone_.get(), params_);
      for (std::size_t y = down.kept_from(row) * per_unit; y < down.kept_from(row + 1) * per_unit; ++y) {
        for (std::size_t x = across.kept_from(column) * per_unit; x < across.kept_from(column + 1) * per_unit; ++x) {
          std::ranges::copy(tile.at(x - left * per_unit, y - top * per_unit), grid.at(x, y).begin());
        }
      }
    }
  }
  return grid;
}

GridShape grid_shape(const ImageFeatures& features, const Params& params) {
  return {1, std::pow(size_of(params) / static_cast<double>(features.patch_side(params)), 2),
          static_cast<double>(features.channels(params))};
}

double extraction_nanoseconds(const ImageFeatures& features, const Params& params) {
  const double size = size_of(params);
  const double tile = std::min<double>(size, params[kTile]);
  const double tiles = size > tile ? std::pow((size - kOverlap) / (tile - kOverlap), 2) : 1;
  return Cost::kKernel * tiles * features.multiply_adds(tile * tile, params);
}

}  // namespace andon
