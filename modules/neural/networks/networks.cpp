// Runs a design for its first weights, its outputs, or its loss and gradient.
#include <ATen/Parallel.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/softplus.h>
#include <ATen/ops/zeros.h>
#include <c10/core/GradMode.h>
#include <omp.h>
#include <torch/csrc/autograd/autograd.h>

#include <algorithm>
#include <array>
#include <numbers>

#include "../parts.hpp"
#include "pass.hpp"

namespace andon::neural {
namespace {

constexpr double kLeastVariance = 1e-5;

/// Folds train side by side, and sums split over threads would round by their count.
class OneThread {
 public:
  OneThread() {
    at::internal::lazy_init_num_threads();
    omp_set_num_threads(1);
  }
  OneThread(const OneThread&) = delete;
  ~OneThread() { omp_set_num_threads(before_); }

 private:
  int before_ = omp_get_max_threads();
};

Tensor borrowed(std::span<const float> values, at::IntArrayRef shape) {
  return at::from_blob(const_cast<float*>(values.data()), shape, at::kFloat);
}

Tensor borrowed(const Matrix& rows) {
  return borrowed(rows.values(), {static_cast<Index>(rows.rows()), static_cast<Index>(rows.cols())});
}

float* copy_out(const Tensor& tensor, float* to) {
  return std::copy_n(tensor.contiguous().data_ptr<float>(), tensor.numel(), to);
}

bool looks_back(Design design) { return design >= Design::dlinear; }

Tensor run(Pass& pass, const Tensor& inputs) {
  constexpr std::array kDesigns{autoencoder, vae,       deep_svdd, mlp,      dlinear,    patchtst, itransformer,
                                timexer,     timemixer, timesnet,  informer, autoformer, fedformer};
  const auto design = kDesigns.at(static_cast<std::size_t>(pass.design));
  if (!looks_back(pass.design)) return design(pass, inputs);
  const Tensor past = inputs.view({-1, pass.window, pass.inputs});
  if (!pass.rescales) return design(pass, past).flatten(1);
  // Reversible instance normalisation (Kim et al., 2022), without its learnt scale.
  const Tensor mean = past.mean(1, true);
  const Tensor deviation = ((past - mean).square().mean(1, true) + kLeastVariance).sqrt();
  const Tensor future = design(pass, (past - mean) / deviation);
  return (future * deviation.slice(2, 0, pass.outputs) + mean.slice(2, 0, pass.outputs)).flatten(1);
}

Tensor loss_of(const Pass& pass, const Tensor& outputs, const Tensor& goals) {
  if (looks_back(pass.design)) return (outputs - goals).abs().mean();
  if (!pass.classifies) return (outputs - goals).square().sum(1).mean();
  if (pass.outputs == 1) return (at::softplus(outputs) - outputs * goals).mean();
  return -(outputs.log_softmax(1) * goals).sum(1).mean();
}

class TorchNetworks final : public Networks {
 public:
  std::vector<float> first_weights(const Blueprint& blueprint) const override {
    const OneThread one;
    const c10::NoGradGuard plain;
    Pass pass(blueprint, {}, {});
    run(pass, at::zeros({1, blueprint.window * blueprint.inputs}, at::kFloat));
    std::vector<float> weights;
    for (const Tensor& part : pass.taken()) {
      weights.insert(weights.end(), part.data_ptr<float>(), part.data_ptr<float>() + part.numel());
    }
    return weights;
  }

  Matrix outputs(const Blueprint& blueprint, std::span<const float> weights, const Matrix& inputs) const override {
    const OneThread one;
    const c10::NoGradGuard plain;
    Pass pass(blueprint, weights, {});
    const Tensor found = run(pass, borrowed(inputs));
    Matrix result(inputs.rows(), found.size(1));
    copy_out(found, result.values().data());
    return result;
  }

  double loss(const Blueprint& blueprint, std::span<const float> weights, const Matrix& inputs, const Matrix& goals,
              std::uint64_t noise, std::span<float> slopes) const override {
    const OneThread one;
    const c10::AutoGradMode recording(!slopes.empty());
    Pass pass(blueprint, weights, noise);
    Tensor loss = loss_of(pass, run(pass, borrowed(inputs)), borrowed(goals));
    if (pass.penalty.defined()) loss = loss + pass.penalty;
    if (float* to = slopes.data(); !slopes.empty()) {
      for (const Tensor& slope : torch::autograd::grad({loss}, pass.taken())) to = copy_out(slope, to);
    }
    return loss.item<double>();
  }
};

}  // namespace

Tensor Pass::take(at::IntArrayRef shape, double spread, double centre) {
  if (weights_.data() == nullptr) {
    const Tensor& drawn = taken_.emplace_back(at::empty(shape, at::kFloat));
    std::generate_n(drawn.data_ptr<float>(), drawn.numel(),
                    [&] { return centre + spread * (2 * draws_.uniform() - 1); });
    return drawn;
  }
  taken_.push_back(borrowed(weights_, shape).set_requires_grad(c10::GradMode::is_enabled()));
  weights_ = weights_.subspan(taken_.back().numel());
  return taken_.back();
}

Tensor Pass::noise_like(const Tensor& x, Noise law) {
  Tensor values = at::zeros(x.sizes(), at::kFloat);
  if (learning_)
    std::generate_n(values.data_ptr<float>(), values.numel(), [&] {
      return law == Noise::normal ? noise_.normal() : std::numbers::sqrt3 * (2 * noise_.uniform() - 1);
    });
  return values;
}

std::vector<Index> Pass::sample(Index population, Index count) {
  std::vector<std::size_t> chosen = Random(seed, ++samples_).sample(population, count);
  std::ranges::sort(chosen);
  return {chosen.begin(), chosen.end()};
}

const Networks& torch_networks() {
  static const TorchNetworks networks;
  return networks;
}

}  // namespace andon::neural
