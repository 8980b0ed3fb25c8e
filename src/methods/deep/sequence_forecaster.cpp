#include <algorithm>
#include <numeric>

#include "methods/deep/sequence_models.hpp"

namespace andon::methods {
namespace {

Blueprint blueprint_of(Design design, const ForecastShape& outlook, const Params& params) {
  Blueprint blueprint = sequence_blueprint(design, outlook.columns, params);
  blueprint.outputs = static_cast<std::int64_t>(outlook.targets());
  blueprint.horizon = static_cast<std::int64_t>(outlook.horizon);
  blueprint.rescales = true;
  return blueprint;
}

class NetworkForecaster final : public Forecaster {
 public:
  explicit NetworkForecaster(Network network) : network_(std::move(network)) {}

  void save(Writer& out) const override { network_.save(out); }

  Matrix forecast(MatrixView rows, std::span<const std::size_t> origins, const Context& ctx) const override {
    const std::size_t window = network_.blueprint().window;
    Matrix windows(origins.size(), window * rows.cols);
    for (std::size_t i = 0; i < origins.size(); ++i) {
      for (std::size_t t = 0; t < window; ++t) {
        std::ranges::copy(rows.row(row_before(origins[i], window - t)), &windows(i, t * rows.cols));
      }
    }
    return network_(windows, ctx);
  }

 private:
  Network network_;
};

}  // namespace

ForecasterPtr fit_sequence_forecaster(Design design, const History& history, const Params& params, const Context& ctx) {
  const std::size_t window = params[kSequenceWindow];
  const ForecastShape& outlook = history.outlook;
  require_at_most(kSequenceWindow, window, (history.rows.rows - outlook.horizon) / 2, "the history");
  std::vector<std::size_t> first_columns(outlook.targets());
  std::iota(first_columns.begin(), first_columns.end(), 0);
  const Matrix targets = select_columns(history.rows.slice(window, history.rows.rows), first_columns);
  TrainingSet training_set{history.rows.windows(window), targets.view().windows(outlook.horizon)};
  for (const std::size_t origin : history.origins) {
    if (origin >= window) training_set.examples.push_back(origin - window);
  }
  Blueprint blueprint = blueprint_of(design, outlook, params);
  blueprint.seed = ctx.seed;
  return std::make_shared<NetworkForecaster>(train(blueprint, training_set, params, ctx));
}

ForecasterPtr load_sequence_forecaster(Design design, const Reader& in, const Params& params,
                                       const ForecastShape& outlook) {
  return std::make_shared<NetworkForecaster>(Network(blueprint_of(design, outlook, params), in));
}

Cost sequence_cost(Design design, Shape shape, const Params& params) {
  const auto columns = static_cast<std::size_t>(shape.cols);
  if (shape.horizon == 0) return training_cost(sequence_blueprint(design, columns, params), shape.rows, params);
  const ForecastShape outlook{columns, static_cast<std::size_t>(shape.horizon),
                              std::vector<std::size_t>(static_cast<std::size_t>(shape.targets))};
  return training_cost(blueprint_of(design, outlook, params), shape.rows, params);
}

}  // namespace andon::methods
