// The designs for single rows.
#include <algorithm>
#include <cmath>

#include "layers.hpp"

namespace andon::neural {
namespace {

constexpr double kInputNoise = 0.5;  // deviations
constexpr double kOutputVariance = 0.05;
constexpr double kSvddDecay = 1e-4;
constexpr double kMlpDecay = 1e-3;

Tensor hidden(Pass& pass, Tensor x) {
  for (Index layer = 0; layer < pass.layers; ++layer) x = dense(pass, x, pass.width).relu();
  return x;
}

Index code_size(const Pass& pass) { return std::min((pass.inputs + 1) / 2, (pass.width + 3) / 4); }

void decay_weights(Pass& pass, double rate) {
  std::vector<Tensor> matrices;
  for (const Tensor& part : pass.taken()) {
    if (part.dim() == 2) matrices.push_back(part.flatten());
  }
  if (matrices[0].requires_grad()) pass.penalty = rate * at::cat(matrices).square().sum();
}

}  // namespace

// Denoising (Vincent et al., 2008), so that it pulls an odd row towards the healthy ones instead of copying it.
Tensor autoencoder(Pass& pass, const Tensor& rows) {
  const Tensor code =
      dense(pass, hidden(pass, rows + kInputNoise * pass.noise_like(rows, Pass::Noise::uniform)), code_size(pass));
  return dense(pass, hidden(pass, code), pass.outputs);
}

// Kingma and Welling, 2014, with a fixed variance of the outputs. A row is scored through its code's mean.
Tensor vae(Pass& pass, const Tensor& rows) {
  const Tensor features = hidden(pass, rows);
  const Tensor mean = dense(pass, features, code_size(pass));
  const Tensor log_variance = dense(pass, features, code_size(pass)).clamp(-12, 6);
  pass.penalty = kOutputVariance * (mean.square() + log_variance.exp() - log_variance - 1).sum(1).mean();
  return dense(pass, hidden(pass, mean + (log_variance / 2).exp() * pass.noise_like(mean, Pass::Noise::normal)),
               pass.outputs);
}

// Ruff et al., 2018. No layer has offsets, with which it could map every row to the centre.
Tensor deep_svdd(Pass& pass, const Tensor& rows) {
  const auto linear = [&](const Tensor& x, Index outputs) {
    return product(x, pass.take({x.size(1), outputs}, std::sqrt(6.0 / static_cast<double>(x.size(1)))));
  };
  Tensor x = rows;
  for (Index layer = 0; layer < pass.layers; ++layer) x = linear(x, pass.width).relu();
  x = linear(x, pass.outputs);
  decay_weights(pass, kSvddDecay);
  return x;
}

Tensor mlp(Pass& pass, const Tensor& rows) {
  Tensor outputs = dense(pass, hidden(pass, rows), pass.outputs);
  decay_weights(pass, kMlpDecay);
  return outputs;
}

}  // namespace andon::neural
