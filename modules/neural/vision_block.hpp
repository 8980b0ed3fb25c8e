#pragma once

#include <ATen/ops/gelu.h>

#include "transformer.hpp"

namespace andon::neural {

/// A block of a transformer that normalises before each of its halves.
struct VisionBlock {
  std::int64_t heads;
  Products products;
  Norm before_attention;
  Linear query;
  Linear key;
  Linear value;
  Linear merge;
  Norm before_widening;
  Linear widen;
  Linear narrow;
  const char* gelu = "none";  // its approximation, as libtorch names it

  void update(at::Tensor& tokens) const {
    const at::Tensor normed = before_attention(tokens);
    tokens.add_(merge(attend(query(normed), key(normed), value(normed), heads, products)));
    tokens.add_(narrow(at::gelu(widen(before_widening(tokens)), gelu)));
  }
};

}  // namespace andon::neural
