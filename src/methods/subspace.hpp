#pragma once

#include <algorithm>
#include <numeric>

#include "methods/method.hpp"
#include "numeric/linalg.hpp"

namespace andon::methods {

/// The principal axes of the healthy rows, and how many of them hold a given share of the variance.
struct Subspace {
  std::vector<double> mean;
  Spectrum spectrum;
  std::size_t kept = 1;

  Subspace(MatrixView rows, double variance_share, const Context& ctx = {.threads = 1}) {
    const Scatter scatter = scatter_of(rows, ctx);
    mean = scatter.mean();
    spectrum = eigen_decomposition(scatter.covariance());
    const double wanted = variance_share * std::accumulate(spectrum.values.begin(), spectrum.values.end(), 0.0);
    for (double held = spectrum.values[0]; held < wanted && kept < mean.size(); ++kept) held += spectrum.values[kept];
  }

  static Cost cost(Shape shape, const Params& /*params*/) {
    const double square = shape.cols * shape.cols;
    return {.fit = Cost::kAlgebra * square * (shape.rows / 2 + 10 * shape.cols),
            .per_row = 2 * Cost::kKernel * square + 5 * shape.cols};
  }
};

}  // namespace andon::methods
