// The one training loop, and the parameters that every deep method has.
#pragma once

#include "methods/deep/network.hpp"

namespace andon::methods {

inline constexpr Param<int> kSteps{"steps", 400, 10, 100000, "Most steps of training; lowered to fit the budget."};
inline constexpr Param<int> kBatch{"batch", 0, 0, 1024, "Examples in a step; 0 takes 64 rows, or up to 32 windows."};
inline constexpr Param<double> kRate{"rate", 0.005, 1e-5, 1, "Adam's greatest learning rate."};
inline constexpr Param<int> kLayers{"layers", 2, 1, 4, "Hidden or encoder layers."};
inline constexpr double kMostPasses = 60;  // over the examples

constexpr Param<int> width_param(int preset) { return {"width", preset, 4, 256, "Values in a hidden layer."}; }

struct TrainingSet {
  MatrixView inputs;
  MatrixView goals;
  /// Those rows of both to learn from, rising. If the blueprint has a window, they are in time order.
  std::vector<std::size_t> examples;
  double most_passes = kMostPasses;
};

/// Of all the rows.
TrainingSet training_set_of(MatrixView inputs, MatrixView goals);

/// Adam, with the weights that did best on the validation split: the latest block of a series, else a sample. Throws
/// a RepairableError if the loss diverges.
Network train(const Blueprint& blueprint, const TrainingSet& training_set, const Params& params, const Context& ctx,
              const Networks* networks = nullptr);

Cost training_cost(const Blueprint& blueprint, double examples, const Params& params);

}  // namespace andon::methods
