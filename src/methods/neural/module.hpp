// What modules/neural implements on OpenCV and libtorch. Everything here may be called from any thread.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/context.hpp"
#include "data/picture.hpp"
#include "methods/image/patch_grid.hpp"
#include "methods/neural/networks.hpp"
#include "methods/neural/options.hpp"

namespace andon {

struct PhotoFormat {
  std::size_t width = 0;
  std::size_t height = 0;
  std::size_t bits = 0;  // per channel
  bool colour = false;
};

/// A decoded image, upright, with anything transparent made black.
class Photo {
 public:
  virtual ~Photo() = default;
  virtual PhotoFormat format() const = 0;
  /// In three channels. The box must lie inside it. It is enlarged bicubically.
  virtual Picture part(const Box& box, std::size_t width, std::size_t height) const = 0;

  Picture resized(std::size_t width, std::size_t height) const {
    return part({0, 0, format().width, format().height}, width, height);
  }
};

/// A turn about the centre, then a shift in shares of the width and height.
struct Warp {
  double degrees = 0;
  double right = 0;
  double down = 0;

  auto operator<=>(const Warp&) const = default;
};

/// Touching pixels, corners included.
struct Regions {
  std::vector<std::int32_t> of_pixel;  // 0 outside them, else an index from 1
  std::vector<Box> boxes;
  std::vector<std::size_t> areas;
};

class ImageTools {
 public:
  virtual ~ImageTools() = default;
  /// Throws ErrorCode::bad_data, with a reason that does not name the file.
  virtual std::unique_ptr<const Photo> decode(std::string_view bytes) const = 0;
  /// These two store 0 to 1 in eight bits. The PNG is enlarged to the given size.
  virtual std::string jpeg(const Picture& picture, int quality) const = 0;
  virtual std::string png(const Picture& picture, std::size_t width, std::size_t height) const = 0;

  /// Bilinear.
  virtual Picture resized(const Picture& picture, std::size_t width, std::size_t height) const = 0;
  /// These two mirror the picture beyond its border.
  virtual Picture warped(const Picture& picture, const Warp& warp) const = 0;
  virtual Picture blurred(const Picture& picture, double deviation) const = 0;
  /// Gives what the frame holds, upright and bicubically. The picture's border goes on beyond it.
  virtual Picture within(const Picture& picture, const TurnedBox& frame, std::size_t width,
                         std::size_t height) const = 0;
  /// Gives a plane of zeros of that size, with this one stretched over the frame.
  virtual Picture placed(const Picture& plane, const TurnedBox& frame, std::size_t width, std::size_t height) const = 0;
  virtual Regions regions_above(const Picture& plane, float level) const = 0;

  /// These two take three channels, and work in eight bits. Non-local means, with patches of 7 in windows of 21.
  virtual Picture denoised(const Picture& picture, double strength) const = 0;
  /// CLAHE on the lightness, in 8 by 8 tiles.
  virtual Picture equalised(const Picture& picture, double clip) const = 0;
};

enum class Architecture { resnet18, resnet50, wide_resnet50, dinov2_small };

/// A pretrained network. It standardises its input itself.
class Backbone {
 public:
  virtual ~Backbone() = default;
  /// The outputs of the stages or blocks `first` to `last`, counted from 1.
  virtual std::vector<PatchGrid> layers(const Picture& picture, std::size_t first, std::size_t last) const = 0;
};

/// A frozen sentence transformer, with its tokenizer.
class SentenceEncoder {
 public:
  virtual ~SentenceEncoder() = default;
  /// Of length 1.
  virtual std::vector<float> embed(std::string_view text) const = 0;
};

inline constexpr std::size_t kSiglipSide = 224;

/// SigLIP, with its tokenizer. A picture and a text that describes it get embeddings that lie close together.
class TextImageEncoder {
 public:
  virtual ~TextImageEncoder() = default;
  /// Both are of length 1. The picture is kSiglipSide square, and the encoder standardises it.
  virtual std::vector<float> embed(const Picture& picture) const = 0;
  virtual std::vector<float> embed(std::string_view text) const = 0;
  /// Gives the learnt factor that turns a difference of two cosines into log odds.
  virtual double logit_scale() const = 0;
};

struct Weights {
  std::string path;
  std::string sha256;
};

class NeuralModule {
 public:
  virtual ~NeuralModule() = default;
  virtual const ImageTools& images() const = 0;
  virtual const Networks& networks() const = 0;
  /// Finds a hub repository's weights, and downloads them if need be. A `sha256` that is not empty asks for those very
  /// weights. Throws ErrorCode::unavailable, or ErrorCode::bad_model for a wrong file.
  virtual Weights weights(std::string_view repository, const std::string& sha256, const NeuralOptions& options,
                          const Context& ctx) const = 0;
  virtual std::shared_ptr<const Backbone> backbone(Architecture architecture, const Weights& weights,
                                                   const NeuralOptions& options, const Context& ctx) const = 0;
  /// As `weights`, for any file of the repository.
  virtual Weights file(std::string_view repository, std::string_view name, const NeuralOptions& options,
                       const Context& ctx) const = 0;
  virtual std::unique_ptr<const SentenceEncoder> mini_lm(const Weights& weights, const Weights& vocabulary,
                                                         const NeuralOptions& options) const = 0;
  virtual std::unique_ptr<const TextImageEncoder> siglip(const Weights& weights, const Weights& vocabulary,
                                                         const NeuralOptions& options) const = 0;
};

/// Loads the module on first use. Throws ErrorCode::unavailable if this build lacks it.
const NeuralModule& neural_module();
/// Without loading it.
bool has_neural_module();

inline const ImageTools& image_tools() { return neural_module().images(); }

}  // namespace andon

/// The module's one entry point. Its number rises with every change to this file and to networks.hpp.
extern "C" const andon::NeuralModule* andon_neural_module_7();
