#pragma once

#include <span>

#include "methods/method.hpp"
#include "numeric/linear_map.hpp"

namespace andon::methods {

/// Scores the root of (x - centre)' form (x - centre). A column's blame is how far the form would fall if that column
/// alone were put right: its reconstruction-based contribution (Alcala and Qin, 2009).
StagePtr quadratic_scorer(const Dense& form, std::span<const double> centre);

StagePtr load_quadratic(const Reader& in, const Params& params, std::size_t inputs);

/// Gives each constant column a variance of 1, the unit in which scaling leaves it, and adds `ridge` to the others.
Dense regularised(Dense covariance, double ridge);

/// Maps a row to each column's standardised residual from its ridge regression on the others. Few rows per column add
/// to `ridge`. A column of whose variance they explain less than `least_explained` is only centred.
LinearMap cross_residuals(const Training& training, double ridge, double least_explained = 0,
                          const Context& ctx = {.threads = 1});

/// Throws ErrorCode::fit_failed if not even one covariance of so many columns, with its factors, fits in 1 GB.
void require_covariance_fits(std::size_t cols);

/// Throws a RepairableError unless `param` of them do.
void require_covariances_fit(const Param<int>& param, const Params& params, std::size_t cols);

/// Of one covariance, its inverse and a product with it.
Cost precision_cost(Shape shape, const Params& params);

}  // namespace andon::methods
