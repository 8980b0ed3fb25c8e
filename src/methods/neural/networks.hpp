// The networks that Andon trains itself. Each is a function of a blueprint and a flat array of weights, keeps nothing,
// and runs on the calling thread.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "numeric/matrix.hpp"

namespace andon {

enum class Design {
  autoencoder,
  vae,
  deep_svdd,
  mlp,
  // These take a window of rows, and give the rows that follow.
  dlinear,
  patchtst,
  itransformer,
  timexer,
  timemixer,
  timesnet,
  informer,
  autoformer,
  fedformer,
};

struct Blueprint {
  Design design = Design::mlp;
  std::int64_t inputs = 0;   // columns
  std::int64_t outputs = 0;  // per row. Of a series, they continue its first columns
  std::int64_t width = 0;
  std::int64_t layers = 0;
  std::int64_t window = 1;   // rows taken
  std::int64_t horizon = 1;  // rows given
  bool classifies = false;   // so the outputs are log odds
  bool rescales = false;     // each window by its own mean and deviation
  std::uint64_t seed = 0;    // of the first weights, and of what a design samples once
};

/// Each row of `inputs`, of `goals` and of the outputs is one example.
class Networks {
 public:
  virtual ~Networks() = default;
  virtual std::vector<float> first_weights(const Blueprint& blueprint) const = 0;
  virtual Matrix outputs(const Blueprint& blueprint, std::span<const float> weights, const Matrix& inputs) const = 0;
  /// The mean loss. Its gradient goes to `slopes`, unless that is empty. `noise` seeds what a design draws afresh.
  virtual double loss(const Blueprint& blueprint, std::span<const float> weights, const Matrix& inputs,
                      const Matrix& goals, std::uint64_t noise, std::span<float> slopes) const = 0;
};

}  // namespace andon
