#include "numeric/gaussian.hpp"

#include <cmath>

namespace andon {

Gaussian::Gaussian(const Scatter& scatter, double ridge)
    : mean_(scatter.mean()), covariance_(scatter.covariance()), whitened_(factorise(ridge)) {}

LinearMap Gaussian::factorise(double ridge) {
  constexpr double kRoundoff = 1e-12;  // of sums about zero, which swamps the ridge for rows far from it
  for (std::size_t j = 0; j < mean_.size(); ++j) {
    covariance_(j, j) += ridge + kRoundoff * (covariance_(j, j) + mean_[j] * mean_[j]);
  }
  const Dense weights = whitening(covariance_);
  for (std::size_t j = 0; j < mean_.size(); ++j) log_determinant_ -= std::log(weights(j, j) * weights(j, j) * ridge);
  return {weights, mean_};
}

}  // namespace andon
