// The saved form of support vector machines and Gaussian processes: weighted bells around kept rows.
#pragma once

#include "methods/supervised/predictor.hpp"

namespace andon::methods {

/// One over the sum of the columns' variances: the gamma that scikit-learn calls "scale".
double usual_gamma(MatrixView rows);

/// exp(-gamma |a - b|^2) for each pair of rows.
Matrix bells_between(MatrixView rows, double gamma);

/// One row of `coefficients` per output: a weight per point, then the offset. Points without weight are dropped.
PredictorPtr kernel_sum(MatrixView points, const Matrix& coefficients, double gamma);
StagePtr load_kernel_sum(const Reader& in, const Params& params, std::size_t inputs);

double kernel_cost_per_row(double points, Shape shape);

}  // namespace andon::methods
