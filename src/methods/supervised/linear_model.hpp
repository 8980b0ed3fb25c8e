// The saved form of every linear predictor, and the solver for those with an L1 penalty.
#pragma once

#include <span>

#include "methods/supervised/predictor.hpp"
#include "numeric/linalg.hpp"

namespace andon::methods {

/// One row of `coefficients` per output: a weight per column, then the intercept.
PredictorPtr linear_model(Matrix coefficients);
StagePtr load_linear_model(const Reader& in, const Params& params, std::size_t inputs);

/// Refuses rows too wide for their covariance to be held.
void require_narrow(const Training& training);

/// Moves `weights` to the least of w'Aw / 2 - b'w + l1 |w| + l2 |w|^2 / 2, by coordinate descent (Friedman et al.,
/// 2010). Only the first `penalised` weights are penalised.
void descend(const Dense& a, std::span<const double> b, double l1, double l2, std::size_t penalised,
             std::span<double> weights, const Context& ctx);

}  // namespace andon::methods
