// One chart per sensor, combined as a root sum of squares. Each is measured against its own healthy spread, since the
// textbook limits assume independent readings and plant data has none.
#include <algorithm>
#include <cmath>

#include "methods/method.hpp"
#include "numeric/statistics.hpp"

namespace andon::methods {
namespace {

constexpr Param<double> kWeight{"weight", 0.2, 0.001, 1, "Weight of the newest reading; lower finds smaller shifts."};
constexpr Param<double> kSlack{"slack", 0.5, 0, 10, "Deviations that a reading may stray without adding to the sum."};
constexpr Param<double> kCap{"cap", 12, 1, 1e6,
                             "Most that a sum carries forward, so that it falls soon after a fault."};

// Roberts (1959).
class Ewma {
 public:
  static constexpr std::size_t kState = 1;
  explicit Ewma(const Params& params) : weight_(static_cast<float>(params[kWeight])) {}
  float step(float value, float* state) const { return state[0] += weight_ * (value - state[0]); }
  double least_spread() const { return std::sqrt(weight_ / (2 - weight_)); }

 private:
  float weight_;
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
      float sum = 0;
      for (std::size_t j = 0; j < rows.cols; ++j) {
        const float statistic = chart_.step(rows(i, j) - centres_[j], &state.values[Chart::kState * j]) / spreads_[j];
        sum += evidence.blame(i, j) = statistic * statistic;
      }
      evidence.score[i] = std::sqrt(sum);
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

}  // namespace

Method ewma() {
  return {.name = "ewma",
          .summary = "An exponentially weighted control chart per sensor; finds small lasting shifts.",
          .series_only = true,
          .pairing = {.smoothing_rows = 0},
          .params = {kWeight},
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

}  // namespace andon::methods
