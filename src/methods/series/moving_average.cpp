// The root mean square of the trailing scores. The window is summed afresh for each row: a running sum would keep the
// rounding error of a huge score long after it had passed.
#include <cmath>

#include "methods/method.hpp"
#include "numeric/statistics.hpp"

namespace andon::methods::moving_average {
namespace {

constexpr Param<int> kWindow{"window", 12, 1, 4096, "Rows averaged; longer finds weaker faults, and later."};

class MovingAverage final : public Smoother {
 public:
  MovingAverage(std::size_t window, std::size_t cols, double usual) : window_(window), cols_(cols), usual_(usual) {}

  std::size_t outputs() const override { return cols_; }
  void save(Writer& out) const override { out.number("usual", usual_); }

 private:
  std::size_t state_size() const override { return (window_ - 1) * cols_; }

  Matrix apply(MatrixView rows, State& state, const Context& ctx) const override {
    Matrix history = with_history(rows, window_ - 1, state);
    for (std::size_t i = 0; i < history.rows(); ++i) {
      const float score = state.seen + i + 1 < window_ ? static_cast<float>(usual_) : history(i, 0);
      history(i, 0) = score * score;
    }
    Matrix result(rows.rows, cols_);
    parallel_blocks(ctx, rows.rows, 2048, [&](std::size_t begin, std::size_t end) {
      for (std::size_t i = begin; i < end; ++i) {
        float* sums = result.row(i).data();
        for (std::size_t t = i; t < i + window_; ++t) {
          const float* terms = history.row(t).data();
#pragma omp simd
          for (std::size_t j = 0; j < cols_; ++j) sums[j] += terms[j];
        }
        sums[0] = std::sqrt(sums[0] / static_cast<float>(window_));
      }
    });
    return result;
  }

  std::size_t window_;
  std::size_t cols_;
  double usual_;  // stands in for the scores before the first row
};

StagePtr fit(const Training& training, const Params& params, const Context& /*ctx*/) {
  require_at_most(kWindow, params[kWindow], training.rows.rows() / 4, "the healthy history");
  std::vector<double> scores = column_of(training.rows, 0);
  return std::make_shared<MovingAverage>(params[kWindow], training.rows.cols(), quantile(scores, 0.5));
}

StagePtr load(const Reader& in, const Params& params, std::size_t inputs) {
  return std::make_shared<MovingAverage>(params[kWindow], inputs, in.number("usual"));
}

Cost cost(Shape shape, const Params& params) {
  return {.fit = 10 * shape.rows, .per_row = 0.3 * params[kWindow] * shape.cols};
}

}  // namespace

Method moving_average() {
  return {.name = "moving_average",
          .aliases = {"smooth"},
          .role = Role::smoothing,
          .summary = "Averages a detector's trailing scores, which suits any table detector to a series.",
          .series_only = true,
          .params = {kWindow},
          .cost = cost,
          .fit = fit,
          .load = load};
}

}  // namespace andon::methods::moving_average
