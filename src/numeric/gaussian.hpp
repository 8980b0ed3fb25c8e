#pragma once

#include <vector>

#include "numeric/linear_map.hpp"

namespace andon {

/// The normal distribution of some rows, with `ridge` added to each variance.
class Gaussian {
 public:
  Gaussian(const Scatter& scatter, double ridge);

  const std::vector<double>& mean() const { return mean_; }
  const Dense& covariance() const { return covariance_; }
  /// Of the covariance over the ridge, so never negative.
  double log_determinant() const { return log_determinant_; }
  /// Mahalanobis's, for each row, on this thread.
  void squared_distances(MatrixView rows, float* out) const { whitened_.triangular_norms(rows, out); }

 private:
  LinearMap factorise(double ridge);

  std::vector<double> mean_;
  Dense covariance_;
  double log_determinant_ = 0;
  LinearMap whitened_;
};

}  // namespace andon
