// Autoformer (Wu et al., 2021): in place of attention, the values are rolled by the delays at which queries and keys
// correlate most. The delays are each window's own in training too.
#include <algorithm>
#include <cmath>

#include "layers.hpp"

namespace andon::neural {
namespace {

/// [examples, delays]: the circular covariance, averaged over channels, by the Wiener-Khinchin theorem.
Tensor correlations(const Tensor& queries, const Tensor& keys) {
  const Index length = queries.size(1);
  const Tensor basis = fourier_basis(frequencies(length), length);
  const std::vector<Tensor> q = product(basis, queries).chunk(2, 1);
  const std::vector<Tensor> k = product(basis, keys).chunk(2, 1);
  const Tensor spectrum = at::cat({(q[0] * k[0] + q[1] * k[1]).mean(2), (q[1] * k[0] - q[0] * k[1]).mean(2)}, 1);
  // Each frequency stands for its mirror image too, unless it is its own.
  const Tensor counts = matrix_of(basis.size(0), 1, [&](Index m, Index) { return 2 * (m + 1) == length ? 1 : 2; });
  return product(spectrum, basis * counts * std::sqrt(length));
}

Tensor auto_correlation(const Tensor& queries, const Tensor& keys, const Tensor& values) {
  const Index length = queries.size(1);
  const Index count = std::max<Index>(static_cast<Index>(std::log(length)), 1);
  const Tensor likeness = correlations(queries, with_length(keys, length));
  const std::vector<Index> delays = greatest(likeness, count);
  std::vector<Index> rows;
  rows.reserve(delays.size() * length);
  for (Index i = 0; i < std::ssize(delays); ++i) {
    for (Index t = 0; t < length; ++t) rows.push_back(i / count * length + (t + delays[i]) % length);
  }
  const Tensor rolled = take_rows(with_length(values, length), rows).view({queries.size(0), count, -1});
  return product(values_at(likeness, delays).softmax(1).unsqueeze(1), rolled).view(queries.sizes());
}

}  // namespace

Tensor autoformer(Pass& pass, const Tensor& past) {
  return decomposed_transformer(pass, past,
                                {.trend = [](const Tensor& x) { return moving_average(x); },
                                 .self = [&](const Tensor& x) { return attention(pass, x, x, auto_correlation); },
                                 .cross = auto_correlation});
}

}  // namespace andon::neural
