// What the pretrained networks share.
#pragma once

#include <ATen/core/Tensor.h>

#include <array>

#include "methods/neural/module.hpp"
#include "services/safetensors.hpp"

namespace andon::neural {

/// What multiplies matrices: libtorch, or Andon's own kernels.
enum class Products { torch, floats, integers };

/// The tensors of a weights file, as floats on the device.
class Checkpoint {
 public:
  Checkpoint(const std::string& path, const NeuralOptions& options);
  Checkpoint(const Checkpoint&) = delete;

  /// Throws ErrorCode::bad_model if it is missing, has another shape, or is not finite.
  at::Tensor operator()(const std::string& name, at::IntArrayRef shape) const;
  /// Gives the length of a tensor's first dimension. It throws as above.
  std::int64_t rows(const std::string& name) const;
  /// How many different parts follow `prefix`, up to the next dot: the length of a list of layers.
  std::size_t count(std::string_view prefix) const;
  at::Device device() const { return device_; }
  Products products() const { return products_; }
  bool own_kernels() const { return products_ != Products::torch; }

 private:
  void require(bool valid, const std::string& name, const std::string& fault) const;

  at::Device device_;
  Products products_;
  std::string path_;
  std::string file_;
  std::map<std::string, StoredTensor> tensors_;
};

/// Red, green and blue, in the images that a network was trained on.
struct Colours {
  std::array<float, 3> means;
  std::array<float, 3> deviations;
};

inline constexpr Colours kImageNetColours{.means = {0.485F, 0.456F, 0.406F}, .deviations = {0.229F, 0.224F, 0.225F}};

/// 1 by 3 by height by width, standardised.
at::Tensor input_of(const Picture& picture, at::Device device, const Colours& colours = kImageNetColours);

/// Of a tensor that is height by width by channels.
PatchGrid grid_of(const at::Tensor& cells);

std::shared_ptr<const Backbone> resnet(Architecture architecture, const Checkpoint& weights);
std::shared_ptr<const Backbone> dinov2(const Checkpoint& weights);

}  // namespace andon::neural
