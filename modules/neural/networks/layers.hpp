// What the designs share. A sequence is [examples, length, channels]. For speed on a processor, feed-forward layers
// have ReLU for GELU and attention has two heads. Early stopping stands in for dropout.
#pragma once

#include <ATen/ops/cat.h>

#include "pass.hpp"

namespace andon::neural {

inline constexpr double kHeGain = 2.45;  // of convolutions (He et al., 2015)

/// Its first weights lie within `gain` over the root of its inputs.
Tensor dense(Pass& pass, const Tensor& x, Index outputs, double gain = 1);
/// A linear map from each channel's steps to `length` new ones.
Tensor along_time(Pass& pass, const Tensor& x, Index length);
Tensor normalised(Pass& pass, const Tensor& x);
Tensor feed_forward(Pass& pass, const Tensor& x);

/// A convolution over each step and its two neighbours.
Tensor convolved(Pass& pass, const Tensor& x, Index outputs);
/// Adds the Transformer's sines and cosines.
Tensor with_positions(const Tensor& x);
/// The centred moving average over an odd `span`, with the ends repeated.
Tensor moving_average(const Tensor& x, Index span = 25);
/// Cut, or padded with zeros, at its end.
Tensor with_length(const Tensor& x, Index length);

/// The first `pass.outputs` sensors one by one, as [examples * sensors, patches, length]. The last patch ends the
/// window.
Tensor patches(const Pass& pass, const Tensor& past, Index length, Index stride);
/// From all of each sensor's tokens to [examples, horizon, outputs].
Tensor flattened_head(Pass& pass, const Tensor& tokens);

/// [2 * modes, length]: the real parts of the unitary Fourier transform at those frequencies, then the imaginary ones.
Tensor fourier_basis(const std::vector<Index>& modes, Index length);
/// 1, 2 and so on, to half of `length`.
std::vector<Index> frequencies(Index length);

/// Mixes projected queries, keys and values into one row per query.
using Mixer = std::function<Tensor(const Tensor& queries, const Tensor& keys, const Tensor& values)>;
Tensor softmax_attention(const Tensor& queries, const Tensor& keys, const Tensor& values);
/// Gives `mixer` each head as an example of its own.
Mixer by_heads(Mixer mixer);
Tensor attention(Pass& pass, const Tensor& x, const Tensor& context, const Mixer& mixer = by_heads(softmax_attention));
Tensor encoder_layer(Pass& pass, const Tensor& x, const Mixer& mixer = by_heads(softmax_attention));

/// What Autoformer and FEDformer each put into the frame that they share.
struct DecomposedBlocks {
  std::function<Tensor(const Tensor& x)> trend;
  std::function<Tensor(const Tensor& x)> self;
  Mixer cross;
};

Tensor decomposed_transformer(Pass& pass, const Tensor& past, const DecomposedBlocks& blocks);

}  // namespace andon::neural
