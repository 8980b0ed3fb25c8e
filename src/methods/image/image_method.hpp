// What a method for images declares, and what it gives. Features turn a picture into a grid of patches, and a detector
// judges such a grid.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "methods/image/patch_grid.hpp"
#include "methods/method.hpp"
#include "methods/neural/module.hpp"

namespace andon {

inline constexpr std::size_t kImageFolds = 5;
/// With no more good images than this, their moved copies are scored too, to find the threshold.
inline constexpr std::size_t kFewShots = 4;

constexpr Param<int> size_param(int preset) {
  return {"size", preset, 64, 4096, "The side of a square with as many pixels as each image is given."};
}
inline constexpr Param<int> kTile{"tile", 448, 128, 1024,
                                  "An image with more pixels than this squared is cut into overlapping tiles."};
inline constexpr Param<int> kIntegers{
    "integers", 0, 0, 1,
    "1 multiplies in 16-bit integers, which is faster, and moves a feature by about a thousandth."};

struct ImageFeatures {
  std::string_view repository;  // on the hub; empty for features without weights
  Architecture architecture = Architecture::resnet18;
  std::size_t unit = 1;  // both sides of the picture are multiples of this
  /// A patch's side, in pixels.
  std::size_t (*patch_side)(const Params&) = nullptr;
  std::size_t (*channels)(const Params&) = nullptr;
  /// For one tile.
  double (*multiply_adds)(double pixels, const Params&) = nullptr;
  /// The backbone is null without a repository.
  PatchGrid (*extract)(const Picture&, const Backbone*, const Params&) = nullptr;
  /// The settings that a drafted plan has in place of the presets.
  std::span<const std::pair<std::string_view, double>> drafted;
};

/// A good image, or a moved copy of it.
struct View {
  std::size_t image = 0;
  Warp warp;

  auto operator<=>(const View&) const = default;
};

/// The features of the good images. They need not all be in memory.
class GoodPatches {
 public:
  virtual ~GoodPatches() = default;
  virtual std::size_t images() const = 0;
  /// From any thread.
  virtual PatchGrid patches(const View& view) const = 0;

  /// A fold is a run of images, since neighbouring frames resemble each other.
  std::size_t folds() const { return std::min(images(), kImageFolds); }
  virtual std::size_t fold_of(std::size_t image) const { return image * folds() / images(); }
  /// What is scored to calibrate: each image, unless it is the only one; then, of few, their moved copies.
  std::vector<View> probes() const;
};

struct ImageScore {
  float score = 0;  // at least 0; higher is more anomalous
  Picture map;      // covers the image, on the same terms
};

class ImageDetector : public Stage {
 public:
  virtual ImageScore judge(const PatchGrid& grid, const Context& ctx) const = 0;
  /// A copy that also knows this good image; null if it can learn only by a new fit.
  virtual std::shared_ptr<const ImageDetector> taught(const PatchGrid& /*grid*/, const Context& /*ctx*/) const {
    return nullptr;
  }
};

using ImageDetectorPtr = std::shared_ptr<const ImageDetector>;

struct FittedDetector {
  ImageDetectorPtr detector;
  /// Of each probe, without the help of its own fold if there is another.
  std::vector<ImageScore> held_out;
};

/// Calls `fit` on all the images, and on all but each fold.
FittedDetector cross_fitted(const GoodPatches& good,
                            const std::function<ImageDetectorPtr(std::span<const std::size_t> images)>& fit,
                            const Context& ctx);

struct GridShape {
  double images = 0;
  double patches = 0;  // of each
  double channels = 0;
};

struct ImageDetection {
  std::string_view finding;  // what a high score means, as scores.csv's cause
  bool local = true;         // whether its map outlines a defect
  std::string_view partner;  // the features that it gets unless a plan names others
  /// `fit` includes the held-out scores, and `per_row` is per image.
  Cost (*cost)(GridShape, const Params&) = nullptr;
  FittedDetector (*fit)(const GoodPatches&, const Params&, const Context&) = nullptr;
  ImageDetectorPtr (*load)(const Reader&, const Params&, std::size_t channels) = nullptr;
};

/// A detector with this parameter also learns from turned copies.
inline constexpr Param<int> kTurns{
    "turns", 1, 1, 16,
    "Each good image is learnt at this many angles; for few images of a part that may lie any way round."};

}  // namespace andon
