// Informer (Zhou et al., 2021): only the queries with the most peaked attention attend, each encoder layer halves the
// sequence, and the decoder gives every step at once. The keys that test the queries are drawn once, from the seed.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "layers.hpp"

namespace andon::neural {
namespace {

Index few_of(Index length) { return std::clamp<Index>(3 * std::llround(std::ceil(std::log(length))), 1, length); }

/// ProbSparse attention. A lazy query gets the mean of the values that it may see.
Tensor sparse_attention(Pass& pass, const Tensor& queries, const Tensor& keys, const Tensor& values, bool causal) {
  const Index length = keys.size(1);
  const Index count = few_of(length);
  const Tensor sampled =
      product(queries.detach(), take_times(keys.detach(), pass.sample(length, count)).transpose(1, 2));
  const std::vector<Index> times = greatest(sampled.amax(2) - sampled.mean(2), count);
  std::vector<Index> active = times;
  for (Index i = 0; i < std::ssize(active); ++i) active[i] += i / count * length;

  const Tensor seen = matrix_of(length, length, [&](Index t, Index other) { return !causal || other <= t; });
  Tensor likeness = product(take_rows(queries, active).view({-1, count, keys.size(2)}) / std::sqrt(keys.size(2)),
                            keys.transpose(1, 2));
  if (causal) likeness = likeness + take_rows((seen - 1) * 1e9, times).view(likeness.sizes());
  const Tensor attended = product(likeness.softmax(2), values);
  const Tensor lazy = product(seen / seen.sum(1, true), values);

  std::vector<Index> rows(keys.size(0) * length);
  std::iota(rows.begin(), rows.end(), 0);
  for (Index i = 0; i < std::ssize(active); ++i) rows[active[i]] = std::ssize(rows) + i;
  return take_rows(at::cat({lazy.flatten(0, 1), attended.flatten(0, 1)}), rows).view(values.sizes());
}

/// The greater of each pair of steps, after a convolution.
Tensor distilled(Pass& pass, const Tensor& x) {
  if (x.size(1) < 2) return x;
  const Tensor pairs = convolved(pass, x, pass.width).relu().slice(1, x.size(1) % 2);
  return pairs.reshape({x.size(0), -1, 2, pass.width}).amax(2);
}

}  // namespace

Tensor informer(Pass& pass, const Tensor& past) {
  const auto sparse = [&](bool causal) {
    return by_heads([&pass, causal](const Tensor& queries, const Tensor& keys, const Tensor& values) {
      return sparse_attention(pass, queries, keys, values, causal);
    });
  };
  Tensor memory = with_positions(convolved(pass, past, pass.width));
  for (Index layer = 0; layer < pass.layers; ++layer) {
    memory = encoder_layer(pass, layer == 0 ? memory : distilled(pass, memory), sparse(false));
  }
  const Index known = pass.window / 2;
  Tensor x = with_positions(convolved(pass, with_length(past.slice(1, -known), known + pass.horizon), pass.width));
  x = normalised(pass, (x + attention(pass, x, x, sparse(true))).slice(1, known));
  x = normalised(pass, x + attention(pass, x, memory));
  return dense(pass, normalised(pass, x + feed_forward(pass, x)), pass.outputs);
}

}  // namespace andon::neural
