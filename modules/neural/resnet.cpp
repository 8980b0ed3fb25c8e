// ResNet (He et al., 2016) and Wide ResNet (Zagoruyko and Komodakis, 2016), with timm's names for the weights.
#include <ATen/Context.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/max_pool2d.h>
#include <ATen/ops/mkldnn_convolution.h>
#include <c10/core/InferenceMode.h>
#include <fmt/core.h>

#include <array>
#include <optional>

#include "tensors.hpp"

namespace andon::neural {
namespace {

constexpr double kBatchNormEpsilon = 1e-5;
constexpr std::int64_t kStemChannels = 64;

/// With the batch normalisation after it folded in.
class NormalisedConvolution {
 public:
  NormalisedConvolution(const Checkpoint& weights, const std::string& name, const std::string& norm,
                        std::int64_t inputs, std::int64_t outputs, std::int64_t side, std::int64_t stride)
      : stride_(stride), by_onednn_(weights.own_kernels() && at::hasMKLDNN()) {
    const auto of_norm = [&](const char* part) { return weights(norm + part, {outputs}); };
    const at::Tensor scale = of_norm(".weight").div(of_norm(".running_var").add(kBatchNormEpsilon).sqrt());
    kernel_ = weights(name + ".weight", {outputs, inputs, side, side})
                  .mul(scale.view({-1, 1, 1, 1}))
                  .contiguous(at::MemoryFormat::ChannelsLast);
    bias_ = of_norm(".bias").sub(of_norm(".running_mean").mul(scale));
  }

  at::Tensor operator()(const at::Tensor& input) const {
    const std::array strides{stride_, stride_};
    const std::array padding{kernel_.size(2) / 2, kernel_.size(2) / 2};
    // conv2d would hand small kernels to the system's BLAS, which may be a slow one.
    if (by_onednn_) return at::mkldnn_convolution(input, kernel_, bias_, padding, strides, {1, 1}, 1);
    return at::conv2d(input, kernel_, bias_, strides, padding);
  }

 private:
  at::Tensor kernel_;
  at::Tensor bias_;
  std::int64_t stride_;
  bool by_onednn_;
};

struct ResidualBlock {
  std::vector<NormalisedConvolution> path;
  std::optional<NormalisedConvolution> shortcut;

  at::Tensor operator()(const at::Tensor& input) const {
    at::Tensor output = path.front()(input);
    for (const NormalisedConvolution& convolution : std::span(path).subspan(1)) output = convolution(output.relu_());
    return output.add_(shortcut ? (*shortcut)(input) : input).relu_();
  }
};

class ResNet final : public Backbone {
 public:
  ResNet(Architecture architecture, const Checkpoint& weights)
      : device_(weights.device()), stem_(weights, "conv1", "bn1", 3, kStemChannels, 7, 2) {
    const bool bottleneck = architecture != Architecture::resnet18;
    const std::array depths = bottleneck ? std::array{3, 4, 6, 3} : std::array{2, 2, 2, 2};
    std::int64_t inputs = kStemChannels;
    for (std::size_t stage = 0; stage < stages_.size(); ++stage) {
      const std::int64_t planes = kStemChannels << stage;
      const std::int64_t inner = architecture == Architecture::wide_resnet50 ? 2 * planes : planes;
      const std::int64_t outputs = bottleneck ? 4 * planes : planes;
      for (int index = 0; index < depths[stage]; ++index, inputs = outputs) {
        const std::string name = fmt::format("layer{}.{}.", stage + 1, index);
        const std::int64_t stride = index == 0 && stage > 0 ? 2 : 1;
        ResidualBlock& block = stages_[stage].emplace_back();
        const auto add = [&](std::int64_t from, std::int64_t to, std::int64_t side, std::int64_t step) {
          const std::size_t number = block.path.size() + 1;
          block.path.emplace_back(weights, fmt::format("{}conv{}", name, number), fmt::format("{}bn{}", name, number),
                                  from, to, side, step);
        };
        if (bottleneck) add(inputs, inner, 1, 1);
        add(bottleneck ? inner : inputs, inner, 3, stride);
        add(inner, outputs, bottleneck ? 1 : 3, 1);
        if (inputs != outputs)
          block.shortcut.emplace(weights, name + "downsample.0", name + "downsample.1", inputs, outputs, 1, stride);
      }
    }
  }

  std::vector<PatchGrid> layers(const Picture& picture, std::size_t first, std::size_t last) const override {
    const c10::InferenceMode inference;
    at::Tensor maps = at::max_pool2d(stem_(input_of(picture, device_)).relu_(), 3, 2, 1);
    std::vector<PatchGrid> grids;
    for (std::size_t stage = 1; stage <= last; ++stage) {
      for (const ResidualBlock& block : stages_.at(stage - 1)) maps = block(maps);
      if (stage >= first) grids.push_back(grid_of(maps[0].permute({1, 2, 0})));
    }
    return grids;
  }

 private:
  at::Device device_;
  NormalisedConvolution stem_;
  std::array<std::vector<ResidualBlock>, 4> stages_;
};

}  // namespace

std::shared_ptr<const Backbone> resnet(Architecture architecture, const Checkpoint& weights) {
  return std::make_shared<ResNet>(architecture, weights);
}

}  // namespace andon::neural
