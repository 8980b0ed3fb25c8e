// One chart per sensor, of which the highest is the score. Each is measured against its own healthy spread, since the
// textbook limits assume independent readings and plant data has none.
#include <algorithm>
#include <cmath>

#include "methods/table/quadratic.hpp"
#include "numeric/statistics.hpp"

namespace andon::methods::control_chart {
namespace {

constexpr Param<double> kWeight{"weight", 0.2, 0.001, 1, "Weight of the newest reading; lower finds smaller shifts."};
constexpr Param<double> kRidge{"ridge", 0.002, 1e-6, 100, "Least penalty on the regressions' weights."};
constexpr Param<double> kExplained{
    "explained", 0.8, 0, 1,
    "Share of a sensor's variance that the others must explain; any other sensor is charted as it is."};
constexpr Param<double> kAverageCap{"cap", 4, 1, 1e6,
                                    "Most that an average carries forward, so that it falls soon after a fault."};
constexpr Param<double> kSlack{"slack", 0.5, 0, 10, "Deviations that a reading may stray without adding to the sum."};
constexpr Param<double> kCap{"cap", 12, 1, 1e6,
                             "Most that a sum carries forward, so that it falls soon after a fault."};

// Roberts (1959).
class Ewma {
 public:
  static constexpr std::size_t kState = 1;
  explicit Ewma(const Params& params)
      : weight_(static_cast<float>(params[kWeight])), cap_(static_cast<float>(params[kAverageCap])) {}
  float step(float value, float* state) const {
    return state[0] = (1 - weight_) * std::clamp(state[0], -cap_, cap_) + weight_ * value;
  }
  double least_spread() const { return std::sqrt(weight_ / (2 - weight_)); }

 private:
  float weight_;
  float cap_;
};

// Page (1954), two-sided.
class Cusum {
 public:
  static constexpr std::size_t kState = 2;
  explicit Cusum(const Params& params)
      : slack_(static_cast<float>(params[kSlack])), cap_(static_cast<float>(params[kCap])) {}
  float step(float value, float* state) const {
    state[0] = std::max(0.0F, std::min(state[0], cap_) + value - slack_);
    state[1] = std::max(0.0F, std::min(state[1], cap_) - value - slack_);
    return std::max(state[0], state[1]);
  }
  static double least_spread() { return 1; }

 private:
  float slack_;
  float cap_;
};

template <class Chart>
class ChartScorer final : public Scorer {
 public:
  ChartScorer(Chart chart, std::vector<float> centres, std::vector<float> spreads)
      : chart_(chart), centres_(std::move(centres)), spreads_(std::move(spreads)) {}

  void save(Writer& out) const override {
    out.array("centres", centres_);
    out.array("spreads", spreads_);
  }

 private:
  std::size_t state_size() const override { return Chart::kState * centres_.size(); }

  Evidence score(MatrixView rows, State& state, const Context& /*ctx*/) const override {
    Evidence evidence(rows.rows, rows.cols);
    for (std::size_t i = 0; i < rows.rows; ++i) {
      for (std::size_t j = 0; j < rows.cols; ++j) {
        const float statistic = chart_.step(rows(i, j) - centres_[j], &state.values[Chart::kState * j]) / spreads_[j];
        evidence.blame(i, j) = statistic * statistic;
        evidence.score[i] = std::max(evidence.score[i], std::abs(statistic));
      }
    }
    return evidence;
  }

  Chart chart_;
  std::vector<float> centres_;
  std::vector<float> spreads_;
};

template <class Chart>
StagePtr fit(const Training& training, const Params& params, const Context& /*ctx*/) {
  const Chart chart(params);
  std::vector<float> centres(training.rows.cols());
  std::vector<float> spreads(training.rows.cols());
  for (std::size_t j = 0; j < centres.size(); ++j) {
    centres[j] = static_cast<float>(moments(column_of(training.rows, j)).mean);
    double squares = 0;
    for (const MatrixView stretch : training.stretches()) {
      float state[Chart::kState] = {};
      for (std::size_t i = 0; i < stretch.rows; ++i)
        squares += std::pow(chart.step(stretch(i, j) - centres[j], state), 2);
    }
    const double spread = std::sqrt(squares / static_cast<double>(training.rows.rows()));
    spreads[j] = static_cast<float>(std::max(spread, chart.least_spread()));
  }
  return std::make_shared<ChartScorer<Chart>>(chart, std::move(centres), std::move(spreads));
}

template <class Chart>
StagePtr load(const Reader& in, const Params& params, std::size_t inputs) {
  return std::make_shared<ChartScorer<Chart>>(Chart(params), in.array<float>("centres", inputs),
                                              in.array<float>("spreads", inputs));
}

// Regression adjustment (Hawkins, 1991): the chart follows what the other sensors do not explain.
class AdjustedChart final : public Scorer {
 public:
  AdjustedChart(LinearMap residuals, const StagePtr& chart)
      : residuals_(std::move(residuals)), chart_(std::static_pointer_cast<const Scorer>(chart)) {}

  void save(Writer& out) const override {
    residuals_.save(out.child("residuals"));
    chart_->save(out);
  }

 private:
  std::size_t state_size() const override { return chart_->start().values.size(); }

  Evidence score(MatrixView rows, State& state, const Context& ctx) const override {
    State inner{state.seen, std::move(state.values)};
    Evidence evidence = (*chart_)(residuals_.apply(rows, ctx), inner, ctx);
    state.values = std::move(inner.values);
    return evidence;
  }

  LinearMap residuals_;
  std::shared_ptr<const Scorer> chart_;
};

StagePtr fit_adjusted(const Training& training, const Params& params, const Context& ctx) {
  LinearMap residuals = cross_residuals(training, params[kRidge], params[kExplained]);
  const StagePtr chart = fit<Ewma>({residuals.apply(training.rows, ctx), training.starts}, params, ctx);
  return std::make_shared<AdjustedChart>(std::move(residuals), chart);
}

StagePtr load_adjusted(const Reader& in, const Params& params, std::size_t inputs) {
  return std::make_shared<AdjustedChart>(LinearMap::load(in.child("residuals"), inputs, inputs),
                                         load<Ewma>(in, params, inputs));
}

}  // namespace

Method residual_ewma() {
  return {.name = "residual_ewma",
          .summary = "An EWMA chart of what the other sensors do not explain; finds one that slowly parts from them.",
          .series_only = true,
          .pairing = {.linear = true, .relational = true, .smoothing_rows = 0},
          .params = {kWeight, kAverageCap, kRidge, kExplained},
          .cost = precision_cost,
          .fit = fit_adjusted,
          .load = load_adjusted};
}

Method ewma() {
  return {.name = "ewma",
          .summary = "An exponentially weighted control chart per sensor; finds small lasting shifts.",
          .series_only = true,
          .pairing = {.smoothing_rows = 0},
          .params = {kWeight, kAverageCap},
          .fit = fit<Ewma>,
          .load = load<Ewma>};
}

Method cusum() {
  return {.name = "cusum",
          .summary = "A cumulative-sum control chart per sensor; quickest to find a small step.",
          .series_only = true,
          .pairing = {.smoothing_rows = 0},
          .params = {kSlack, kCap},
          .fit = fit<Cusum>,
          .load = load<Cusum>};
}

}  // namespace andon::methods::control_chart
