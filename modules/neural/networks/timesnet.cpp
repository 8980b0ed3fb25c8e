// TimesNet (Wu et al., 2023): a sequence is folded at each of its strongest periods and convolved as a picture. The
// periods are those of each window's readings, where the paper takes those of each layer over the batch.
#include <ATen/ops/gelu.h>

#include "layers.hpp"

namespace andon::neural {
namespace {

constexpr Index kPeriods = 2;

/// For each step of each sequence, the rows of the 3 by 3 cells around it when it is folded at its period.
std::vector<Index> folded_neighbours(const std::vector<Index>& periods, Index length) {
  std::vector<Index> rows;
  rows.reserve(periods.size() * length * 9);
  for (Index n = 0; n < std::ssize(periods); ++n) {
    const Index period = periods[n];
    for (Index t = 0; t < length; ++t) {
      const Index phase = t % period;
      for (const Index cycle : {t - period, t, t + period}) {
        for (const Index across : {-1, 0, 1}) {
          const bool inside = phase + across >= 0 && phase + across < period && cycle >= 0 && cycle + across < length;
          rows.push_back(inside ? n * length + cycle + across : kNoRow);
        }
      }
    }
  }
  return rows;
}

/// An inception block: the mean of a 1 by 1 and a 3 by 3 convolution.
Tensor inception(Pass& pass, const Tensor& x, const std::vector<Index>& neighbours) {
  const Tensor narrow = dense(pass, x, pass.width);
  return (narrow + dense(pass, take_rows(x, neighbours).view({x.size(0), x.size(1), -1}), pass.width)) / 2;
}

struct Folding {
  Tensor shares;  // [examples, kPeriods]
  std::vector<Index> neighbours;
};

Folding folding_of(const Tensor& past, Index length) {
  const Index window = past.size(1);
  const std::vector<Tensor> parts = product(fourier_basis(frequencies(window), window), past).square().chunk(2, 1);
  const Tensor amplitudes = (parts[0] + parts[1]).sqrt().mean(2);
  std::vector<Index> periods = greatest(amplitudes, kPeriods);
  const Tensor shares = values_at(amplitudes, periods).softmax(1);
  for (Index& period : periods) period = window / (period + 1);
  return {shares, folded_neighbours(periods, length)};
}

Tensor times_block(Pass& pass, const Tensor& x, const Folding& folding) {
  const auto& [shares, neighbours] = folding;
  const Tensor copies = x.unsqueeze(1).expand({-1, kPeriods, -1, -1}).flatten(0, 1);
  const Tensor folded = inception(pass, at::gelu(inception(pass, copies, neighbours)), neighbours);
  return x + product(shares.unsqueeze(1), folded.view({x.size(0), kPeriods, -1})).view(x.sizes());
}

}  // namespace

Tensor timesnet(Pass& pass, const Tensor& past) {
  const Folding folding = folding_of(past, pass.window + pass.horizon);
  Tensor x = along_time(pass, with_positions(convolved(pass, past, pass.width)), pass.window + pass.horizon);
  for (Index layer = 0; layer < pass.layers; ++layer) x = normalised(pass, times_block(pass, x.contiguous(), folding));
  return dense(pass, x.slice(1, pass.window), pass.outputs);
}

}  // namespace andon::neural
