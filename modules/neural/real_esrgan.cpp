// Real-ESRGAN's generator (Wang et al., 2021), of residual-in-residual dense blocks, with BasicSR's names for them.
#include <ATen/Context.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/leaky_relu.h>
#include <ATen/ops/mkldnn_convolution.h>
#include <ATen/ops/upsample_nearest2d.h>
#include <c10/core/InferenceMode.h>
#include <fmt/core.h>

#include "parts.hpp"
#include "tensors.hpp"

namespace andon::neural {
namespace {

constexpr std::int64_t kFeatures = 64;
constexpr std::int64_t kGrowth = 32;
constexpr int kGrowingLayers = 4;
constexpr double kLeak = 0.2;
constexpr double kResidualShare = 0.2;
constexpr Colours kUnchanged{.means = {0, 0, 0}, .deviations = {1, 1, 1}};

class Convolution {
 public:
  Convolution(const Checkpoint& weights, const std::string& name, std::int64_t inputs, std::int64_t outputs)
      : kernel_(weights(name + ".weight", {outputs, inputs, 3, 3}).contiguous(at::MemoryFormat::ChannelsLast)),
        bias_(weights(name + ".bias", {outputs})),
        by_onednn_(weights.own_kernels() && at::hasMKLDNN()) {}

  at::Tensor operator()(const at::Tensor& maps) const {
    if (by_onednn_) return at::mkldnn_convolution(maps, kernel_, bias_, {1, 1}, {1, 1}, {1, 1}, 1);
    return at::conv2d(maps, kernel_, bias_, {1, 1}, {1, 1});
  }

 private:
  at::Tensor kernel_;
  at::Tensor bias_;
  bool by_onednn_;
};

at::Tensor rectified(at::Tensor maps) { return at::leaky_relu_(maps, kLeak); }

at::Tensor doubled(const at::Tensor& maps) {
  return at::upsample_nearest2d(maps, {2 * maps.size(2), 2 * maps.size(3)});
}

class DenseBlock {
 public:
  DenseBlock(const Checkpoint& weights, const std::string& name)
      : fuse_(weights, name + "conv5", kFeatures + kGrowingLayers * kGrowth, kFeatures) {
    for (int index = 0; index < kGrowingLayers; ++index)
      grow_.emplace_back(weights, fmt::format("{}conv{}", name, index + 1), kFeatures + index * kGrowth, kGrowth);
  }

  at::Tensor operator()(const at::Tensor& input) const {
    at::Tensor maps = input;
    for (const Convolution& grow : grow_) maps = at::cat({maps, rectified(grow(maps))}, 1);
    return input.add(fuse_(maps), kResidualShare);
  }

 private:
  std::vector<Convolution> grow_;
  Convolution fuse_;
};

class NestedBlock {
 public:
  NestedBlock(const Checkpoint& weights, const std::string& name)
      : first_(weights, name + "rdb1."), second_(weights, name + "rdb2."), third_(weights, name + "rdb3.") {}

  at::Tensor operator()(const at::Tensor& input) const {
    return input.add(third_(second_(first_(input))), kResidualShare);
  }

 private:
  DenseBlock first_;
  DenseBlock second_;
  DenseBlock third_;
};

class RealEsrgan final : public Upscaler {
 public:
  explicit RealEsrgan(const Checkpoint& weights)
      : device_(weights.device()),
        stem_(weights, "conv_first", 3, kFeatures),
        after_blocks_(weights, "conv_body", kFeatures, kFeatures),
        twofold_(weights, "conv_up1", kFeatures, kFeatures),
        fourfold_(weights, "conv_up2", kFeatures, kFeatures),
        refine_(weights, "conv_hr", kFeatures, kFeatures),
        colour_(weights, "conv_last", kFeatures, 3) {
    const std::size_t count = std::max<std::size_t>(weights.count("body."), 1);
    for (std::size_t index = 0; index < count; ++index) blocks_.emplace_back(weights, fmt::format("body.{}.", index));
  }

  Picture enlarged(const Picture& picture) const override {
    const c10::InferenceMode inference;
    const at::Tensor shallow = stem_(input_of(picture, device_, kUnchanged));
    at::Tensor maps = shallow;
    for (const NestedBlock& block : blocks_) maps = block(maps);
    maps = after_blocks_(maps).add_(shallow);
    maps = rectified(twofold_(doubled(maps)));
    maps = rectified(fourfold_(doubled(maps)));
    maps = rectified(refine_(maps));
    const at::Tensor pixels = colour_(maps).clamp_(0, 1)[0].permute({1, 2, 0});
    Picture large(pixels.size(1), pixels.size(0), 3);
    at::from_blob(large.values.data(), pixels.sizes(), at::kFloat).copy_(pixels);
    return large;
  }

 private:
  at::Device device_;
  Convolution stem_;
  std::vector<NestedBlock> blocks_;
  Convolution after_blocks_;
  Convolution twofold_;
  Convolution fourfold_;
  Convolution refine_;
  Convolution colour_;
};

}  // namespace

std::unique_ptr<const Upscaler> load_real_esrgan(const Weights& weights, const NeuralOptions& options) {
  return std::make_unique<RealEsrgan>(Checkpoint(weights.path, options));
}

}  // namespace andon::neural
