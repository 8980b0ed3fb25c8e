// The layers of pretrained transformers. Tensors are tokens by channels.
#pragma once

#include <variant>

#include "numeric/integer_products.hpp"
#include "numeric/kernels.hpp"
#include "tensors.hpp"

namespace andon::neural {

class Linear {
 public:
  Linear(const at::Tensor& weight, const at::Tensor& bias, Products products);
  at::Tensor operator()(const at::Tensor& tokens) const;

 private:
  at::Tensor weight_;
  at::Tensor bias_;
  std::variant<kernels::Panels, kernels::IntegerPanels> panels_;
};

/// `scale` names a factor per output, which is folded in.
Linear linear(const Checkpoint& weights, const std::string& name, std::int64_t inputs, std::int64_t outputs,
              const std::string& scale = "");

class Norm {
 public:
  Norm(const Checkpoint& weights, const std::string& name, std::int64_t width, double epsilon)
      : weight_(weights(name + ".weight", {width})), bias_(weights(name + ".bias", {width})), epsilon_(epsilon) {}
  at::Tensor operator()(const at::Tensor& tokens) const;

 private:
  at::Tensor weight_;
  at::Tensor bias_;
  double epsilon_;
};

at::Tensor attend(const at::Tensor& queries, const at::Tensor& keys, const at::Tensor& values, std::int64_t heads,
                  Products products);

}  // namespace andon::neural
