// Each row is predicted from the window before it, and the errors are scored. Windows are not rescaled as for a
// forecast, which would hide a shift of level.
#include <cmath>

#include "methods/deep/input_range.hpp"
#include "methods/deep/sequence_models.hpp"
#include "methods/series/residual_score.hpp"
#include "methods/series/windows.hpp"
#include "numeric/statistics.hpp"

namespace andon::methods {
namespace {

constexpr std::size_t kMostResiduals = 1536;  // that their covariance is taken from

void subtract_from(MatrixView rows, Matrix& predicted, std::span<const float> bias) {
  for (std::size_t i = 0; i < rows.rows; ++i) {
    for (std::size_t j = 0; j < rows.cols; ++j) predicted(i, j) = rows(i, j) - predicted(i, j) - bias[j];
  }
}

class PredictionErrors final : public Scorer {
 public:
  PredictionErrors(InputRange range, Network network, std::vector<float> bias, ResidualScore judge)
      : range_(std::move(range)), network_(std::move(network)), bias_(std::move(bias)), judge_(std::move(judge)) {}

  void save(Writer& out) const override {
    range_.save(out);
    network_.save(out);
    out.array("bias", bias_);
    judge_.save(out);
  }

 private:
  std::size_t window() const { return network_.blueprint().window; }
  std::size_t state_size() const override { return judge_.state_size(window()); }

  Evidence score(MatrixView rows, State& state, const Context& ctx) const override {
    const Matrix history = with_history(range_(rows), window(), state);
    Matrix residuals = network_(history.view().windows(window()).slice(0, rows.rows), ctx);
    subtract_from(rows, residuals, bias_);
    return judge_(rows, residuals, window(), state, ctx);
  }

  InputRange range_;
  Network network_;
  std::vector<float> bias_;  // the mean healthy error
  ResidualScore judge_;
};

}  // namespace

StagePtr fit_sequence_detector(Design design, const Training& training, const Params& params, const Context& ctx) {
  const std::size_t window = params[kSequenceWindow];
  const std::size_t cols = training.rows.cols();
  require_at_most(kSequenceWindow, window, training.rows.rows() / training.starts.size() / 2, "the healthy history");
  const InputRange range(training.rows);
  const Matrix rows = range(training.rows);
  TrainingSet training_set{rows.view().windows(window), rows.view().slice(window, rows.rows()),
                           sampled_windows(training, window + 1, rows.rows(), ctx.seed)};
  const std::vector<std::size_t> sample(
      training_set.examples.begin(),
      training_set.examples.begin() + std::min(std::ssize(training_set.examples), std::ptrdiff_t{kMostResiduals}));
  std::ranges::sort(training_set.examples);
  Blueprint blueprint = sequence_blueprint(design, cols, params);
  blueprint.seed = ctx.seed;
  Network network = train(blueprint, training_set, params, ctx);

  Matrix residuals = network(select_rows(training_set.inputs, sample), ctx);
  subtract_from(select_rows(training_set.goals, sample), residuals, std::vector<float>(cols));
  const Scatter errors = scatter_of(residuals);
  const std::vector<double> bias = errors.mean();
  std::vector<float> deviations(cols);
  for (std::size_t j = 0; j < cols; ++j) {
    const Moments level = moments(column_of(training.rows, j));
    deviations[j] = static_cast<float>(std::max(1.0, std::hypot(level.mean, level.deviation)));
  }
  return std::make_shared<PredictionErrors>(range, std::move(network), std::vector<float>(bias.begin(), bias.end()),
                                            ResidualScore(errors.covariance(), std::move(deviations), params));
}

StagePtr load_sequence_detector(Design design, const Reader& in, const Params& params, std::size_t inputs) {
  return std::make_shared<PredictionErrors>(InputRange(in, inputs),
                                            Network(sequence_blueprint(design, inputs, params), in),
                                            in.array<float>("bias", inputs), ResidualScore(in, params, inputs));
}

}  // namespace andon::methods
