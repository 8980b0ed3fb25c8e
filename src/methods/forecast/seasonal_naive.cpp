#include "methods/forecast/forecaster.hpp"

namespace andon {
namespace {

class SeasonalNaive final : public Forecaster {
 public:
  explicit SeasonalNaive(ForecastShape outlook) : outlook_(std::move(outlook)) {}

  void save(Writer& /*out*/) const override {}

  Matrix forecast(MatrixView rows, std::span<const std::size_t> origins, const Context& /*ctx*/) const override {
    const std::size_t targets = outlook_.targets();
    Matrix future(origins.size(), outlook_.horizon * targets);
    for (std::size_t i = 0; i < origins.size(); ++i) {
      for (std::size_t cell = 0; cell < future.cols(); ++cell) {
        const std::size_t target = cell % targets;
        future(i, cell) = rows(row_before(origins[i], seasonal_lag(cell / targets, outlook_.periods[target])), target);
      }
    }
    return future;
  }

 private:
  ForecastShape outlook_;
};

constexpr Forecasting kForecasting{
    .fit = [](const History& history, const Params&, const Context&) { return seasonal_naive_for(history.outlook); },
    .load = [](const Reader&, const Params&, const ForecastShape& outlook) { return seasonal_naive_for(outlook); }};

}  // namespace

ForecasterPtr seasonal_naive_for(const ForecastShape& outlook) { return std::make_shared<SeasonalNaive>(outlook); }

namespace methods::seasonal_naive {

Method seasonal_naive() {
  return {.name = "seasonal_naive",
          .aliases = {"naive"},
          .role = Role::forecaster,
          .summary = "Repeats the last period, or the last reading; the forecast to beat.",
          .series_only = true,
          .forecasting = &kForecasting};
}

}  // namespace methods::seasonal_naive
}  // namespace andon
