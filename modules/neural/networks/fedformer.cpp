// FEDformer (Zhou et al., 2022), the Fourier kind: Autoformer's frame, with blocks that work on a few frequencies
// drawn from the seed, and trends that mix moving averages of two spans.
#include <cmath>
#include <numeric>

#include "layers.hpp"

namespace andon::neural {
namespace {

constexpr Index kModes = 16;
constexpr Index kBlockHeads = 8;

Tensor sampled_basis(Pass& pass, Index length) { return fourier_basis(pass.sample((length + 1) / 2, kModes), length); }

/// The frequency-enhanced block: a complex matrix for each frequency and head.
Tensor frequency_block(Pass& pass, const Tensor& x) {
  const Tensor basis = sampled_basis(pass, x.size(1));
  const Index heads = std::gcd(pass.width, kBlockHeads);
  const Index size = pass.width / heads;
  const Index blocks = basis.size(0) / 2 * heads;
  const Tensor spectrum = product(basis, dense(pass, x, pass.width)).view({-1, 2, blocks, size});
  const Tensor real = pass.take({blocks, size, size}, 1 / std::sqrt(size));
  const Tensor imaginary = pass.take({blocks, size, size}, 1 / std::sqrt(size));
  const Tensor weights = at::cat({at::cat({real, imaginary}, 2), at::cat({-imaginary, real}, 2)}, 1);
  const Tensor mixed = product(spectrum.permute({2, 0, 1, 3}).flatten(2), weights).view({blocks, -1, 2, size});
  return dense(pass, product(basis.t(), mixed.permute({1, 2, 0, 3}).reshape({x.size(0), -1, pass.width})), pass.width);
}

/// Frequency-enhanced attention: each frequency of the queries attends to those of the keys.
Tensor frequency_attention(Pass& pass, const Tensor& queries, const Tensor& keys, const Tensor& values) {
  const Tensor own = sampled_basis(pass, queries.size(1));
  const Tensor other = sampled_basis(pass, keys.size(1));
  const auto side_by_side = [](const Tensor& spectrum) { return at::cat(spectrum.chunk(2, 1), 2); };
  const Tensor q = side_by_side(product(own, queries));
  const Tensor mixed = softmax_attention(q, side_by_side(product(other, keys)), side_by_side(product(other, values)));
  return product(own.t(), at::cat(mixed.chunk(2, 2), 1));
}

Tensor mixed_trend(Pass& pass, const Tensor& x) {
  const Tensor slope = pass.take({1}, 1);
  const Tensor quick = moving_average(x, 7);
  return quick.lerp(moving_average(x), (slope * x + pass.take({1}, 0)).sigmoid());
}

}  // namespace

Tensor fedformer(Pass& pass, const Tensor& past) {
  return decomposed_transformer(
      pass, past,
      {.trend = [&](const Tensor& x) { return mixed_trend(pass, x); },
       .self = [&](const Tensor& x) { return frequency_block(pass, x); },
       .cross = by_heads([&](const Tensor& queries, const Tensor& keys, const Tensor& values) {
         return frequency_attention(pass, queries, keys, values);
       })});
}

}  // namespace andon::neural
