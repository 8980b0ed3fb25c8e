#pragma once

#include "methods/image/image_method.hpp"

namespace andon {

/// The values that are shown to the features as black and as white.
struct Exposure {
  float black = 0;
  float white = 1;
};

Picture exposed(Picture picture, Exposure exposure);

/// The box must lie inside it.
Picture cropped(const Picture& picture, const Box& box);

/// Changes a picture after it has been scaled and exposed. It may be empty.
using Retouch = std::function<void(Picture&)>;

/// A features method, with its weights loaded.
class Extractor {
 public:
  /// A `sha256` that is not empty asks for those very weights.
  Extractor(const Method& method, Params params, const std::string& sha256, const NeuralOptions& options,
            const Context& ctx);

  /// Empty without weights.
  const std::string& sha256() const { return sha256_; }
  std::size_t channels() const { return features_.channels(params_); }
  /// The photo keeps its proportions and its border.
  PatchGrid operator()(const Photo& photo, Exposure exposure, const Retouch& retouch = {}, const Warp& warp = {}) const;

 private:
  PatchGrid tiled(const Picture& picture) const;

  const ImageFeatures& features_;
  Params params_;
  std::string sha256_;
  std::shared_ptr<const Backbone> backbone_;
};

/// Of one image. The parameters must be complete.
GridShape grid_shape(const ImageFeatures& features, const Params& params);
double extraction_nanoseconds(const ImageFeatures& features, const Params& params);

}  // namespace andon
