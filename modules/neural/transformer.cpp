#include "transformer.hpp"

#include <ATen/ops/empty.h>
#include <ATen/ops/layer_norm.h>
#include <ATen/ops/linear.h>

#include <cmath>

#include "numeric/attention.hpp"

namespace andon::neural {
namespace {

MatrixView view_of(const at::Tensor& rows) {
  return {rows.data_ptr<float>(), static_cast<std::size_t>(rows.size(0)), static_cast<std::size_t>(rows.size(1)),
          static_cast<std::size_t>(rows.stride(0))};
}

}  // namespace

Linear::Linear(const at::Tensor& weight, const at::Tensor& bias, Products products) : bias_(bias) {
  if (products == Products::torch) {
    weight_ = weight;
    return;
  }
  const std::span offsets(bias.data_ptr<float>(), bias.numel());
  if (products == Products::integers) {
    panels_.emplace<kernels::IntegerPanels>(view_of(weight), 1, offsets, 0);
  } else {
    panels_.emplace<kernels::Panels>(view_of(weight), 1, offsets, 0);
  }
}

at::Tensor Linear::operator()(const at::Tensor& tokens) const {
  constexpr std::size_t kCachedRows = 96;
  if (weight_.defined()) return at::linear(tokens, weight_, bias_);
  at::Tensor output = at::empty({tokens.size(0), bias_.size(0)}, at::kFloat);
  const MatrixView rows = view_of(tokens);
  for (std::size_t top = 0; top < rows.rows; top += kCachedRows) {
    const MatrixView block = rows.slice(top, std::min(top + kCachedRows, rows.rows));
    float* out = output.data_ptr<float>() + top * bias_.size(0);
    std::visit([&](const auto& panels) { kernels::multiply(block, panels, out); }, panels_);
  }
  return output;
}

Linear linear(const Checkpoint& weights, const std::string& name, std::int64_t inputs, std::int64_t outputs,
              const std::string& scale) {
  at::Tensor weight = weights(name + ".weight", {outputs, inputs});
  at::Tensor bias = weights(name + ".bias", {outputs});
  if (!scale.empty()) {
    weight.mul_(weights(scale, {outputs}).unsqueeze(1));
    bias.mul_(weights(scale, {outputs}));
  }
  return {weight, bias, weights.products()};
}

at::Tensor Norm::operator()(const at::Tensor& tokens) const {
  return at::layer_norm(tokens, {weight_.size(0)}, weight_, bias_, epsilon_);
}

at::Tensor attend(const at::Tensor& queries, const at::Tensor& keys, const at::Tensor& values, std::int64_t heads,
                  Products products) {
  if (products != Products::torch) {
    at::Tensor output = at::empty(queries.sizes(), at::kFloat);
    const auto kernel =
        products == Products::integers ? kernels::attend<kernels::IntegerPanels> : kernels::attend<kernels::Panels>;
    kernel(view_of(queries), view_of(keys), view_of(values), heads, output.data_ptr<float>());
    return output;
  }
  const std::int64_t share = queries.size(1) / heads;
  const auto by_head = [&](const at::Tensor& tokens) { return tokens.view({-1, heads, share}).transpose(0, 1); };
  const at::Tensor likeness = by_head(queries).matmul(by_head(keys).transpose(1, 2)).div_(std::sqrt(share));
  return likeness.softmax(-1).matmul(by_head(values)).transpose(0, 1).reshape(queries.sizes());
}

}  // namespace andon::neural
