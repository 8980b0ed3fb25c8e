// The saliency of the latest reading in its trailing window, once the smooth part of the log spectrum is taken out
// (Ren et al., 2019). Saliency is measured against its healthy size, not against the window's own. It does not grow
// with a spike's height, so a term for readings outside the healthy range is added.
#include <cmath>
#include <numbers>

#include "methods/method.hpp"
#include "methods/series/windows.hpp"
#include "methods/table/envelope.hpp"
#include "numeric/linear_map.hpp"

namespace andon::methods::spectral_residual {
namespace {

constexpr Param<int> kWindow{"window", 0, 0, 1024, "Rows in a window; 0 chooses by the history's size."};
constexpr std::size_t kPadding = 5;       // predicted points after the window, since saliency is poor at an edge
constexpr float kLeastAmplitude = 0.01F;  // so that a flat window is not salient
constexpr float kLeastSaliency = 0.05F;
constexpr std::size_t kMeasuredWindows = 1024;

/// The weights that continue a window along its last slopes. The latest reading is left out, as it is on trial.
std::vector<double> continuation(std::size_t length) {
  std::vector<double> weights(length);
  const std::size_t last = length - std::min<std::size_t>(2, length);
  const std::size_t slopes = std::min(kPadding, last);
  weights[last + 1 - std::max<std::size_t>(slopes, 1)] = 1;
  for (std::size_t back = 1; back <= slopes; ++back) {
    weights[last] += 1 / static_cast<double>(back);
    weights[last - back] -= 1 / static_cast<double>(back);
  }
  return weights;
}

/// From a window to the real and imaginary parts of the padded window's spectrum, without its mean. Phases are taken
/// at the latest reading, so the inverse transform there is a sum of real parts.
LinearMap spectrum_map(std::size_t length) {
  const std::size_t padded = length + kPadding;
  const std::vector<double> continued = continuation(length);
  Dense weights(padded / 2 * 2, length);
  for (std::size_t k = 0; k < weights.rows; ++k) {
    const std::size_t bin = k / 2 + 1;
    for (std::size_t t = 0; t < padded; ++t) {
      const double angle = 2 * std::numbers::pi * static_cast<double>(bin) *
                           (static_cast<double>(length - 1) - static_cast<double>(t)) / static_cast<double>(padded);
      const double wave = k % 2 == 0 ? std::cos(angle) : std::sin(angle);
      if (t < length) weights(k, t) += wave;
      for (std::size_t i = 0; t >= length && i < length; ++i) weights(k, i) += wave * continued[i];
    }
  }
  return {weights, std::vector<double>(length)};
}

std::vector<float> saliencies(const LinearMap& map, MatrixView windows, const Context& ctx) {
  const std::size_t bins = map.outputs() / 2;
  std::vector<float> result(windows.rows);
  parallel_blocks(ctx, windows.rows, 256, [&](std::size_t begin, std::size_t end) {
    const Matrix spectra = map.apply(windows.slice(begin, end), ctx);
    std::vector<float> logs(bins);
    for (std::size_t i = 0; i < spectra.rows(); ++i) {
      const std::span<const float> parts = spectra.row(i);
      for (std::size_t k = 0; k < bins; ++k) {
        logs[k] =
            std::log(std::sqrt(parts[2 * k] * parts[2 * k] + parts[2 * k + 1] * parts[2 * k + 1]) + kLeastAmplitude);
      }
      float sum = 0;
      for (std::size_t k = 0; k < bins; ++k) {
        const float smooth = (logs[k - std::min<std::size_t>(k, 1)] + logs[k] + logs[std::min(k + 1, bins - 1)]) / 3;
        sum += parts[2 * k] * std::exp(-smooth);
      }
      result[begin + i] = std::abs(sum) / static_cast<float>(bins);
    }
  });
  return result;
}

class SaliencyScorer final : public Scorer {
 public:
  SaliencyScorer(std::size_t length, std::vector<float> usual, Envelope envelope)
      : spectrum_(spectrum_map(length)), usual_(std::move(usual)), envelope_(std::move(envelope)) {}

  void save(Writer& out) const override {
    out.count("length", spectrum_.inputs());
    out.array("usual", usual_);
    envelope_.save(out);
  }

 private:
  std::size_t state_size() const override { return (spectrum_.inputs() - 1) * usual_.size(); }

  Evidence score(MatrixView rows, State& state, const Context& ctx) const override {
    const std::size_t length = spectrum_.inputs();
    const Matrix history = with_history(rows, length - 1, state);
    const std::size_t full = rows_before_full(length, state, rows.rows);
    Evidence evidence(rows.rows, rows.cols);
    for (std::size_t j = 0; j < rows.cols; ++j) {
      const Matrix sensor = sensor_of(history, j);
      const std::vector<float> salient =
          saliencies(spectrum_, sensor.view().windows(length).slice(full, rows.rows), ctx);
      for (std::size_t i = 0; i < rows.rows; ++i) {
        const float saliency = i < full ? 0 : salient[i - full] / usual_[j];
        const float excess = envelope_.excess(j, rows(i, j));
        evidence.score[i] += evidence.blame(i, j) = saliency * saliency + excess * excess;
      }
    }
    for (float& score : evidence.score) score = std::sqrt(score);
    return evidence;
  }

  LinearMap spectrum_;
  std::vector<float> usual_;  // the root mean square of the healthy saliency
  Envelope envelope_;
};

std::size_t length_for(double rows, const Params& params) {
  return params[kWindow] > 0 ? params[kWindow] : static_cast<std::size_t>(std::clamp(rows / 8, 2.0, 59.0));
}

StagePtr fit(const Training& training, const Params& params, const Context& ctx) {
  const std::size_t length = length_for(static_cast<double>(training.history_rows()), params);
  require_at_most(kWindow, length, training.rows.rows() / training.starts.size() / 2, "the healthy history");
  const std::vector<std::size_t> firsts = sampled_windows(training, length, kMeasuredWindows, ctx.seed);
  const LinearMap spectrum = spectrum_map(length);
  std::vector<float> usual(training.rows.cols());
  parallel_each(ctx, usual.size(), [&](std::size_t j) {
    const Matrix sensor = sensor_of(training.rows, j);
    float squares = 0;
    for (const float saliency : saliencies(spectrum, select_rows(sensor.view().windows(length), firsts), ctx)) {
      squares += saliency * saliency;
    }
    usual[j] = std::max(kLeastSaliency, std::sqrt(squares / static_cast<float>(firsts.size())));
  });
  return std::make_shared<SaliencyScorer>(length, std::move(usual), Envelope(training.rows));
}

StagePtr load(const Reader& in, const Params& /*params*/, std::size_t inputs) {
  const std::size_t length = in.count("length", kWindow.most);
  Reader::require(length > 0, "length");
  return std::make_shared<SaliencyScorer>(length, in.array<float>("usual", inputs), Envelope(in, inputs));
}

Cost cost(Shape shape, const Params& params) {
  const auto padded = static_cast<double>(length_for(shape.rows, params) + kPadding);
  const double per_row = shape.cols * padded * (Cost::kKernel * padded + 8);
  return {.fit = std::min<double>(shape.rows, kMeasuredWindows) * per_row + shape.rows * shape.cols,
          .per_row = per_row};
}

}  // namespace

Method spectral_residual() {
  return {.name = "spectral_residual",
          .aliases = {"spectralresidual", "sr"},
          .summary = "Flags a spike or a sudden step that a sensor's recent rhythms do not account for.",
          .series_only = true,
          .pairing = {.smoothing_rows = 4},
          .params = {kWindow},
          .cost = cost,
          .fit = fit,
          .load = load};
}

}  // namespace andon::methods::spectral_residual
