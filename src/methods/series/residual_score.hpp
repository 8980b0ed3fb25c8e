// Scores a predictor's residuals, whitened. Their signed moving average is scored as well, because a small lasting
// shift leaves each residual small but all on one side.
#pragma once

#include "methods/method.hpp"
#include "numeric/linear_map.hpp"

namespace andon::methods {

inline constexpr Param<double> kPersistence{"persistence", 0.25, 0, 10,
                                            "Weight of the residuals' signed moving average."};

class ResidualScore {
 public:
  /// `covariance` is that of the healthy residuals, and `deviations` are those of the levels, about zero.
  ResidualScore(Dense covariance, std::vector<float> deviations, const Params& params);
  ResidualScore(const Reader& in, const Params& params, std::size_t inputs);
  void save(Writer& out) const;

  /// With room at its front for the `lags` rows that with_history keeps.
  std::size_t state_size(std::size_t lags) const { return (lags + 2) * deviations_.size(); }
  Evidence operator()(MatrixView rows, const Matrix& residuals, std::size_t lags, State& state,
                      const Context& ctx) const;

 private:
  LinearMap precision_;
  std::vector<float> deviations_;
  float persistence_;
};

}  // namespace andon::methods
