// One pass through a network. A design is a function that takes its weights from here, always in the same order, so
// that order is part of the saved form.
#pragma once

#include <optional>

#include "methods/neural/networks.hpp"
#include "numeric/random.hpp"
#include "ops.hpp"

namespace andon::neural {

class Pass : public Blueprint {
 public:
  /// Without `weights`, each is drawn as it is asked for.
  Pass(const Blueprint& blueprint, std::span<const float> weights, std::optional<std::uint64_t> noise_seed)
      : Blueprint(blueprint), weights_(weights), draws_(seed), learning_(noise_seed), noise_(noise_seed.value_or(0)) {}

  /// The next weights, which start within `spread` of `centre`.
  Tensor take(at::IntArrayRef shape, double spread, double centre = 0);
  const std::vector<Tensor>& taken() const { return taken_; }

  enum class Noise { normal, uniform };
  /// Of mean 0 and deviation 1 while a loss is computed, and zeros otherwise.
  Tensor noise_like(const Tensor& x, Noise law);
  /// At most `count` different indices below `population`, rising. The same in every pass.
  std::vector<Index> sample(Index population, Index count);

  Tensor penalty;  // what a design adds to the loss; may be undefined

 private:
  std::span<const float> weights_;
  std::vector<Tensor> taken_;
  Random draws_;
  bool learning_;
  Random noise_;
  std::uint64_t samples_ = 0;
};

/// From [examples, inputs] to [examples, outputs].
Tensor autoencoder(Pass& pass, const Tensor& rows);
Tensor vae(Pass& pass, const Tensor& rows);
Tensor deep_svdd(Pass& pass, const Tensor& rows);
Tensor mlp(Pass& pass, const Tensor& rows);

/// From [examples, window, inputs] to [examples, horizon, outputs].
Tensor dlinear(Pass& pass, const Tensor& past);
Tensor patchtst(Pass& pass, const Tensor& past);
Tensor itransformer(Pass& pass, const Tensor& past);
Tensor timexer(Pass& pass, const Tensor& past);
Tensor timemixer(Pass& pass, const Tensor& past);
Tensor timesnet(Pass& pass, const Tensor& past);
Tensor informer(Pass& pass, const Tensor& past);
Tensor autoformer(Pass& pass, const Tensor& past);
Tensor fedformer(Pass& pass, const Tensor& past);

}  // namespace andon::neural
