#include "layers.hpp"

#include <ATen/ops/layer_norm.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <numeric>

namespace andon::neural {

Tensor dense(Pass& pass, const Tensor& x, Index outputs, double gain) {
  const Tensor weights = pass.take({x.size(-1), outputs}, gain / std::sqrt(x.size(-1)));
  return product(x, weights, pass.take({outputs}, 0));
}

Tensor along_time(Pass& pass, const Tensor& x, Index length) {
  return dense(pass, x.transpose(1, 2), length).transpose(1, 2);
}

Tensor normalised(Pass& pass, const Tensor& x) {
  const Tensor scales = pass.take({x.size(-1)}, 0, 1);
  return at::layer_norm(x, {x.size(-1)}, scales, pass.take({x.size(-1)}, 0));
}

Tensor feed_forward(Pass& pass, const Tensor& x) {
  return dense(pass, dense(pass, x, 2 * x.size(-1)).relu(), x.size(-1));
}

Tensor convolved(Pass& pass, const Tensor& x, Index outputs) {
  std::vector<Index> times;
  for (Index t = 0; t < x.size(1); ++t) {
    times.insert(times.end(), {std::max<Index>(t - 1, 0), t, std::min(t + 1, x.size(1) - 1)});
  }
  return dense(pass, take_times(x, times).view({x.size(0), x.size(1), -1}), outputs, kHeGain);
}

Tensor with_positions(const Tensor& x) {
  const auto width = static_cast<double>(x.size(2));
  return x + matrix_of(x.size(1), x.size(2), [&](Index t, Index j) {
           const double angle = static_cast<double>(t) * std::pow(1e4, static_cast<double>(j % 2 - j) / width);
           return j % 2 == 0 ? std::sin(angle) : std::cos(angle);
         });
}

Tensor moving_average(const Tensor& x, Index span) {
  const Index length = x.size(1);
  const Index half = span / 2;
  const auto share = [&](Index t, Index other) {
    const Index first = other == 0 ? t - half : std::max(other, t - half);
    const Index last = other == length - 1 ? t + half : std::min(other, t + half);
    return static_cast<double>(std::max<Index>(last - first + 1, 0)) / static_cast<double>(span);
  };
  return product(matrix_of(length, length, share), x);
}

Tensor with_length(const Tensor& x, Index length) {
  if (length <= x.size(1)) return x.slice(1, 0, length);
  return at::cat({x, x.new_zeros({x.size(0), length - x.size(1), x.size(2)})}, 1);
}

Tensor patches(const Pass& pass, const Tensor& past, Index length, Index stride) {
  const Tensor sensors = past.slice(2, 0, pass.outputs).transpose(1, 2).reshape({-1, pass.window});
  return sensors.slice(1, (pass.window - length) % stride).unfold(1, length, stride);
}

Tensor flattened_head(Pass& pass, const Tensor& tokens) {
  return dense(pass, tokens.flatten(1), pass.horizon).view({-1, pass.outputs, pass.horizon}).transpose(1, 2);
}

Tensor fourier_basis(const std::vector<Index>& modes, Index length) {
  std::vector<std::complex<double>> turns(length);
  for (Index t = 0; t < length; ++t) {
    turns[t] =
        std::polar(1 / std::sqrt(length), -2 * std::numbers::pi * static_cast<double>(t) / static_cast<double>(length));
  }
  const Index count = std::ssize(modes);
  return matrix_of(2 * count, length, [&](Index m, Index t) {
    return m < count ? turns[modes[m] * t % length].real() : turns[modes[m - count] * t % length].imag();
  });
}

std::vector<Index> frequencies(Index length) {
  std::vector<Index> modes(length / 2);
  std::iota(modes.begin(), modes.end(), 1);
  return modes;
}

Tensor softmax_attention(const Tensor& queries, const Tensor& keys, const Tensor& values) {
  return product(product(queries / std::sqrt(keys.size(2)), keys.transpose(1, 2)).softmax(2), values);
}

Mixer by_heads(Mixer mixer) {
  return [mixer = std::move(mixer)](const Tensor& queries, const Tensor& keys, const Tensor& values) {
    const Index heads = std::gcd(queries.size(2), 2);
    const auto split = [&](const Tensor& x) {
      return x.view({x.size(0), x.size(1), heads, -1}).transpose(1, 2).flatten(0, 1);
    };
    const Tensor mixed = mixer(split(queries), split(keys), split(values));
    return mixed.view({queries.size(0), heads, queries.size(1), -1}).transpose(1, 2).flatten(2);
  };
}

Tensor attention(Pass& pass, const Tensor& x, const Tensor& context, const Mixer& mixer) {
  const Tensor queries = dense(pass, x, x.size(2));
  const Tensor keys = dense(pass, context, x.size(2));
  const Tensor values = dense(pass, context, x.size(2));
  return dense(pass, mixer(queries, keys, values), x.size(2));
}

Tensor encoder_layer(Pass& pass, const Tensor& x, const Mixer& mixer) {
  const Tensor mixed = normalised(pass, x + attention(pass, x, x, mixer));
  return normalised(pass, mixed + feed_forward(pass, mixed));
}

// Wu et al., 2021, section 3.1. The encoder drops each trend that it finds, and the decoder adds them up.
Tensor decomposed_transformer(Pass& pass, const Tensor& past, const DecomposedBlocks& blocks) {
  Tensor trends;
  const auto seasonal = [&](const Tensor& x) {
    const Tensor trend = blocks.trend(x);
    trends = trends.defined() ? trends + trend : trend;
    return x - trend;
  };
  const auto centred = [&](const Tensor& x) {
    const Tensor y = normalised(pass, x);
    return y - y.mean(1, true);
  };
  Tensor memory = convolved(pass, past, pass.width);
  for (Index layer = 0; layer < pass.layers; ++layer) {
    memory = seasonal(memory + blocks.self(memory));
    memory = seasonal(memory + feed_forward(pass, memory));
  }
  memory = centred(memory);

  const Index known = pass.window / 2;
  trends.reset();
  Tensor x =
      convolved(pass, with_length((past - moving_average(past)).slice(1, -known), known + pass.horizon), pass.width);
  x = seasonal(x + blocks.self(x));
  x = seasonal(x + attention(pass, x, memory, blocks.cross));
  x = seasonal(x + feed_forward(pass, x));
  const Tensor trend = convolved(pass, trends, pass.outputs).slice(1, known);
  return dense(pass, centred(x).slice(1, known), pass.outputs) + trend + past.slice(2, 0, pass.outputs).mean(1, true);
}

}  // namespace andon::neural
