// What a method gives that can continue a series.
#pragma once

#include "methods/method.hpp"

namespace andon {

/// What is to be forecast. The targets are the first columns.
struct ForecastShape {
  std::size_t columns = 0;
  std::size_t horizon = 0;
  std::vector<std::size_t> periods;  // per target, in rows; 0 for none

  std::size_t targets() const { return periods.size(); }
};

/// An origin is a count of known rows: the row of that index is the first one forecast.
struct History {
  MatrixView rows;  // evenly spaced and scaled, with each gap holding the reading before it
  ForecastShape outlook;
  std::vector<std::size_t> origins;  // to learn from, rising; a whole horizon follows each
};

class Forecaster : public Stage {
 public:
  /// Per origin, the targets at each step of the horizon. No row at or after an origin may affect its forecast.
  virtual Matrix forecast(MatrixView rows, std::span<const std::size_t> origins, const Context& ctx) const = 0;
};

using ForecasterPtr = std::shared_ptr<const Forecaster>;

struct Forecasting {
  ForecasterPtr (*fit)(const History&, const Params&, const Context&) = nullptr;
  ForecasterPtr (*load)(const Reader&, const Params&, const ForecastShape&) = nullptr;
};

/// The first row stands in for any before it.
constexpr std::size_t row_before(std::size_t origin, std::size_t lag) { return origin > lag ? origin - lag : 0; }

/// How far before an origin the latest known row lies that is in the same phase as `step` of the horizon, from 0.
constexpr std::size_t seasonal_lag(std::size_t step, std::size_t period) {
  return period == 0 ? 1 : period - step % period;
}

/// Repeats each target's last period, or its last reading where it has none.
ForecasterPtr seasonal_naive_for(const ForecastShape& outlook);

/// A regressor on the features of the method `lags`, whose parameters are `lag_params`.
struct LaggedRegressor {
  const Method& regressor;
  const Params& params;
  const Params& lag_params;

  ForecasterPtr fit(const History& history, const Context& ctx) const;
  ForecasterPtr load(const Reader& in, const ForecastShape& outlook) const;
  Cost cost(Shape shape) const;
};

}  // namespace andon
