#include "tensors.hpp"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>
#include <fmt/format.h>

#include <cmath>
#include <set>

#include "core/error.hpp"
#include "core/file.hpp"
#include "parts.hpp"
#include "services/hub_cache.hpp"

namespace andon::neural {
namespace {

at::Device device_named(const std::string& name) try {
  const at::Device device(name);
  if (device.is_cuda() && !at::hasCUDA()) {
    throw Error(ErrorCode::bad_usage, fmt::format("--device {}: this build has no CUDA, or finds no GPU", name),
                "Use --device cpu, or build against PyTorch's wheel with `make TORCH=FOLDER`");
  }
  if (!device.is_cpu()) at::empty({1}, device);
  return device;
} catch (const c10::Error&) {
  throw Error(ErrorCode::bad_usage, fmt::format("There is no device '{}'", name), "Give cpu, cuda or cuda:N");
}

Products products_for(const NeuralOptions& options, at::Device device) {
  if (!options.own_kernels || !device.is_cpu()) return Products::torch;
  return options.integer_products ? Products::integers : Products::floats;
}

}  // namespace

Checkpoint::Checkpoint(const std::string& path, const NeuralOptions& options)
    : device_(device_named(options.device)),
      products_(products_for(options, device_)),
      path_(path),
      file_(read_file(path, kMostWeightBytes, ErrorCode::bad_model)),
      tensors_(parse_safetensors(file_, path)) {
  at::globalContext().setAllowTF32CuDNN(false);  // it keeps three digits, and a GPU's scores would differ
}

void Checkpoint::require(bool valid, const std::string& name, const std::string& fault) const {
  if (valid) return;
  throw Error(ErrorCode::bad_model, fmt::format("The weights {} do not fit this backbone: '{}' {}", path_, name, fault),
              "Get the right ones with `andon fetch`");
}

std::int64_t Checkpoint::rows(const std::string& name) const {
  require(tensors_.contains(name), name, "is missing");
  const std::vector<std::int64_t>& shape = tensors_.at(name).shape;
  require(!shape.empty() && shape[0] > 0, name, "is empty");
  return shape[0];
}

at::Tensor Checkpoint::operator()(const std::string& name, at::IntArrayRef shape) const {
  static const std::map<std::string, at::ScalarType> kTypes{
      {"F16", at::kHalf}, {"BF16", at::kBFloat16}, {"F32", at::kFloat}, {"F64", at::kDouble}};
  require(tensors_.contains(name), name, "is missing");
  const StoredTensor& stored = tensors_.at(name);
  require(shape.equals(stored.shape), name,
          fmt::format("is {} and not {}", fmt::join(stored.shape, " by "), fmt::join(shape.vec(), " by ")));
  require(kTypes.contains(stored.type), name, "is of type " + stored.type);
  at::Tensor tensor = at::empty(shape, kTypes.at(stored.type));
  stored.bytes.copy(static_cast<char*>(tensor.data_ptr()), stored.bytes.size());
  tensor = tensor.to(at::kFloat);
  require(std::isfinite(tensor.sum().item<float>()), name, "is not finite");
  return tensor.to(device_);
}

std::size_t Checkpoint::count(std::string_view prefix) const {
  std::set<std::string> parts;
  for (const auto& [name, tensor] : tensors_) {
    if (name.starts_with(prefix)) parts.insert(name.substr(0, name.find('.', prefix.size())));
  }
  return parts.size();
}

at::Tensor input_of(const Picture& picture, at::Device device, const Colours& colours) {
  const at::Tensor input = at::empty(
      {1, static_cast<std::int64_t>(picture.height), static_cast<std::int64_t>(picture.width), 3}, at::kFloat);
  auto* values = input.data_ptr<float>();
  for (std::size_t i = 0; i < picture.values.size(); ++i)
    values[i] = (picture.values[i] - colours.means[i % 3]) / colours.deviations[i % 3];
  return input.permute({0, 3, 1, 2}).to(device);
}

PatchGrid grid_of(const at::Tensor& cells) {
  PatchGrid grid(cells.size(1), cells.size(0), cells.size(2));
  at::from_blob(grid.patches.values().data(), cells.sizes(), at::kFloat).copy_(cells);
  return grid;
}

std::shared_ptr<const Backbone> load_backbone(Architecture architecture, const Weights& weights,
                                              const NeuralOptions& options, const Context& ctx) {
  at::set_num_threads(ctx.thread_count());
  const Checkpoint checkpoint(weights.path, options);
  return architecture == Architecture::dinov2_small ? dinov2(checkpoint) : resnet(architecture, checkpoint);
}

}  // namespace andon::neural
