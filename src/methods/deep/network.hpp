#pragma once

#include "methods/method.hpp"
#include "methods/neural/networks.hpp"

namespace andon::methods {

/// A blueprint with its trained weights.
class Network {
 public:
  Network(const Blueprint& blueprint, std::vector<float> weights)
      : blueprint_(blueprint), weights_(std::move(weights)) {}
  /// Untrained.
  explicit Network(const Blueprint& blueprint);
  /// The seed is read too.
  Network(const Blueprint& blueprint, const Reader& in);
  void save(Writer& out) const;

  const Blueprint& blueprint() const { return blueprint_; }
  /// A row of outputs for each row of inputs.
  Matrix operator()(MatrixView inputs, const Context& ctx) const;

 private:
  Blueprint blueprint_;
  std::vector<float> weights_;
};

/// How many vectors of `width` values one example becomes.
double tokens_of(const Blueprint& blueprint);

/// Of the outputs for one example.
double nanoseconds_of(const Blueprint& blueprint);

}  // namespace andon::methods
