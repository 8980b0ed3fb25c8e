// Each sensor's z-normalised distance from its trailing window to its nearest healthy one: the matrix profile of an
// AB-join (Yeh et al., 2016). Normalising hides the level, so a term for readings outside the healthy range is added.
#include <cmath>

#include "methods/neighbour_evidence.hpp"
#include "methods/series/windows.hpp"
#include "methods/table/envelope.hpp"

namespace andon::methods::matrix_profile {
namespace {

constexpr Param<int> kWindow{"window", 0, 0, 4096, "Rows in a window; 0 chooses by the history's size."};
constexpr Param<int> kMaxWindows{"max_windows", 2048, 10, 1000000,
                                 "Healthy windows kept per sensor; a longer history is sampled."};
constexpr double kLeastVariance = 1e-4;  // so that a flat window has the shape zero, and not that of its rounding
constexpr double kMostValues = 1U << 23U;
constexpr std::size_t kProbes = 32;

/// Centred, and of length 1, so that squared distances run from 0 to 4.
Matrix shapes_of(Matrix windows) {
  const auto length = static_cast<double>(windows.cols());
  for (std::size_t i = 0; i < windows.rows(); ++i) {
    const std::span<float> window = windows.row(i);
    double mean = 0;
    double squares = 0;
    for (const float value : window) mean += value / length;
    for (const float value : window) squares += (value - mean) * (value - mean);
    const double factor = 1 / std::sqrt(squares + kLeastVariance * length);
    for (float& value : window) value = static_cast<float>((value - mean) * factor);
  }
  return windows;
}

class ProfileScorer final : public Scorer {
 public:
  ProfileScorer(std::vector<Matrix> shapes, std::vector<float> usual, Envelope envelope)
      : length_(shapes[0].cols()), usual_(std::move(usual)), envelope_(std::move(envelope)) {
    for (Matrix& sensor : shapes) indexes_.emplace_back(std::move(sensor));
  }

  void save(Writer& out) const override {
    out.count("length", length_);
    out.array("usual", usual_);
    envelope_.save(out);
    for (const NeighbourIndex& index : indexes_) {
      Writer sensor = out.append("sensors");
      index.points().save(sensor, "shapes");
    }
  }

 private:
  std::size_t state_size() const override { return (length_ - 1) * indexes_.size(); }

  Evidence score(MatrixView rows, State& state, const Context& ctx) const override {
    const Matrix history = with_history(rows, length_ - 1, state);
    const std::size_t full = rows_before_full(length_, state, rows.rows);
    Evidence evidence(rows.rows, rows.cols);
    for (std::size_t j = 0; j < rows.cols; ++j) {
      const Matrix sensor = sensor_of(history, j);
      const Matrix shapes = shapes_of(Matrix(sensor.view().windows(length_).slice(full, rows.rows)));
      indexes_[j].search(shapes, 1, ctx, [&](std::size_t i, std::span<const Neighbour> nearest) {
        evidence.blame(full + i, j) = nearest[0].distance * nearest[0].distance;
      });
    }
    for (std::size_t i = 0; i < rows.rows; ++i) {
      float sum = 0;
      for (std::size_t j = 0; j < rows.cols; ++j) {
        const float excess = envelope_.excess(j, rows(i, j));
        float& blame = evidence.blame(i, j);
        sum += blame + excess * excess;
        blame = std::max(0.0F, blame - usual_[j]) + excess * excess;
      }
      evidence.score[i] = std::sqrt(sum);
    }
    return evidence;
  }

  std::size_t length_;
  std::vector<NeighbourIndex> indexes_;
  std::vector<float> usual_;  // squared distance: a sensor that is all noise never matches, and is not blamed for that
  Envelope envelope_;
};

std::size_t length_for(double rows, const Params& params) {
  return params[kWindow] > 0 ? params[kWindow] : static_cast<std::size_t>(std::clamp(rows / 20, 2.0, 48.0));
}

double windows_kept(Shape shape, const Params& params) {
  const double room = kMostValues / (shape.cols * static_cast<double>(length_for(shape.rows, params)));
  return std::min({shape.rows, std::max(room, 64.0), static_cast<double>(params[kMaxWindows])});
}

/// The mean of the self-join's profile, at a few windows. Overlapping windows are trivial matches.
float usual_distance(const Matrix& shapes, std::span<const std::size_t> firsts) {
  const std::size_t probes = std::min(kProbes, firsts.size());
  float sum = 0;
  for (std::size_t probe = 0; probe < probes; ++probe) {
    float least = 2;
    for (std::size_t other = 0; other < firsts.size(); ++other) {
      const auto [early, late] = std::minmax(firsts[probe], firsts[other]);
      if (late - early >= shapes.cols())
        least = std::min(least, squared_distance(shapes.row(probe), shapes.row(other)));
    }
    sum += least;
  }
  return sum / static_cast<float>(probes);
}

StagePtr fit(const Training& training, const Params& params, const Context& ctx) {
  const Shape shape{static_cast<double>(training.history_rows()), static_cast<double>(training.rows.cols())};
  const std::size_t length = length_for(shape.rows, params);
  require_at_most(kWindow, length, training.rows.rows() / training.starts.size() / 2, "the healthy history");
  const std::vector<std::size_t> firsts =
      sampled_windows(training, length, static_cast<std::size_t>(windows_kept(shape, params)), ctx.seed);

  std::vector<Matrix> shapes(training.rows.cols());
  std::vector<float> usual(shapes.size());
  parallel_each(ctx, shapes.size(), [&](std::size_t j) {
    const Matrix sensor = sensor_of(training.rows, j);
    shapes[j] = shapes_of(select_rows(sensor.view().windows(length), firsts));
    usual[j] = usual_distance(shapes[j], firsts);
  });
  return std::make_shared<ProfileScorer>(std::move(shapes), std::move(usual), Envelope(training.rows));
}

StagePtr load(const Reader& in, const Params& /*params*/, std::size_t inputs) {
  const std::size_t length = in.count("length", kWindow.most);
  std::vector<Matrix> shapes;
  for (const Reader& sensor : in.list("sensors")) shapes.push_back(Matrix::load(sensor, "shapes", length));
  Reader::require(length > 0 && shapes.size() == inputs, "sensors");
  return std::make_shared<ProfileScorer>(std::move(shapes), in.array<float>("usual", inputs), Envelope(in, inputs));
}

Cost cost(Shape shape, const Params& params) {
  const auto length = static_cast<double>(length_for(shape.rows, params));
  // As if memory did not limit the windows, so that more data never costs less.
  const Cost sensor = neighbour_cost(std::min<double>(shape.rows, params[kMaxWindows]), length, 1);
  return {.fit = shape.cols * (2 * sensor.fit + shape.rows), .per_row = shape.cols * (sensor.per_row + 4 * length)};
}

}  // namespace

Method matrix_profile() {
  return {.name = "matrix_profile",
          .aliases = {"matrixprofile", "discord"},
          .summary = "Flags a sensor whose recent shape, at any level and size, matches none in its healthy history.",
          .series_only = true,
          .pairing = {.smoothing_rows = 4},
          .params = {kWindow, kMaxWindows},
          .cost = cost,
          .fit = fit,
          .load = load};
}

}  // namespace andon::methods::matrix_profile
