// Histograms, as in HBOS (Goldstein and Dengel, 2012), of six moving statistics of each sensor. A statistic counts by
// how rare its value was, and beyond the healthy range by a logarithm, so that one wild sensor cannot drown the others.
#include <algorithm>
#include <array>
#include <cmath>

#include "methods/table/quadratic.hpp"
#include "numeric/statistics.hpp"

namespace andon::methods::moving_hbos {
namespace {

constexpr Param<int> kQuick{"quick", 8, 1, 4096, "Span in rows of the quick level and roughness."};
constexpr Param<int> kSlow{"slow", 48, 2, 4096, "Span in rows of the slow level, roughness and spread."};
constexpr Param<int> kBins{"bins", 24, 2, 200, "Bins across the healthy range of each statistic."};
constexpr Param<double> kCap{"cap", 1, 0, 10,
                             "Healthy ranges by which a statistic is carried beyond its own, so that alarms end."};
constexpr Param<double> kBeyond{"beyond", 0.2, 0, 10,
                                "What each deviation beyond the range adds, besides its logarithm."};

/// The first three are sizes, which count by their logarithms. Roughness is the mean step from row to row.
enum Statistic : std::size_t { kQuickRoughness, kSlowRoughness, kVariance, kQuickLevel, kSlowLevel, kResidual };
constexpr std::size_t kSizes = 3;
constexpr std::size_t kStatistics = 6;
using Statistics = std::array<float, kStatistics>;

constexpr double kRidge = 0.01;
constexpr float kLeastRange = 0.1F;
constexpr float kLeastSize = 0.05F;       // of the usual one
constexpr float kLeastUsualSize = 1e-6F;  // below which a column is constant, and its changes count in its own unit
constexpr float kRarest = 1e-3F;          // the least share that a bin counts as
constexpr float kRangeDeviations = 6;     // how many deviations a healthy range is taken for
constexpr std::size_t kMarginKnots = 3;   // one at the end of the last bin, and one past each end

/// Moves each sensor's statistics on by one row. They start at their usual values. A sensor's state is those, its last
/// reading, and the share of the slow level that readings have replaced since.
class MovingStatistics {
 public:
  static constexpr std::size_t kLast = kStatistics;
  static constexpr std::size_t kSettled = kLast + 1;
  static constexpr std::size_t kState = kSettled + 1;

  MovingStatistics(Matrix usual, const Params& params) : usual_(std::move(usual)) {
    const auto rate = [](int span) { return 2.0F / static_cast<float>(span + 1); };
    const float quick = rate(params[kQuick]);
    const float slow = rate(params[kSlow]);
    rates_ = {quick, slow, slow, quick, slow, rate(2 * params[kQuick])};
  }

  const Matrix& usual() const { return usual_; }

  void start(std::size_t sensor, float reading, float* state) const {
    std::ranges::copy(usual_.row(sensor), state);
    state[kLast] = reading;
    state[kSettled] = 0;
  }

  /// Gives what was averaged in.
  Statistics step(std::size_t sensor, float reading, float residual, float* state) const {
    const float jump = std::abs(reading - state[kLast]);
    const float usual = usual_(sensor, kSlowLevel);
    const float settled = state[kSettled];
    const float offset = settled > 0 ? reading - usual - (state[kSlowLevel] - usual) / settled : 0;
    const Statistics latest{jump, jump, offset * offset, reading, reading, residual};
    for (std::size_t s = 0; s < kStatistics; ++s) state[s] += rates_[s] * (latest[s] - state[s]);
    state[kLast] = reading;
    state[kSettled] += rates_[kSlowLevel] * (1 - settled);
    return latest;
  }

  /// Calls `visit(sensor, state, latest)` for each cell of a history.
  template <class Visit>
  void scan(const Training& training, const Matrix& residuals, Visit visit) const {
    const Matrix& rows = training.rows;
    Matrix states(rows.cols(), kState);
    for (std::size_t i = 0; i < rows.rows(); ++i) {
      const bool starts = std::ranges::binary_search(training.starts, i);
      for (std::size_t j = 0; j < rows.cols(); ++j) {
        float* state = states.row(j).data();
        if (starts) start(j, rows(i, j), state);
        const Statistics latest = step(j, rows(i, j), residuals(i, j), state);
        visit(j, state, latest);
      }
    }
  }

 private:
  Matrix usual_;  // per sensor, where its statistics start
  Statistics rates_{};
};

/// The healthy range of one statistic, on the scale of its histogram.
class Axis {
 public:
  Axis(std::size_t statistic, float usual, float least, float most, const Params& params)
      : power_(statistic >= kSizes ? 0.0F : (statistic == kVariance ? 2.0F : 1.0F)),
        floor_(usual < kLeastUsualSize ? 1 : std::pow(kLeastSize, power_) * usual),
        bins_(static_cast<float>(params[kBins])) {
    const auto cap = static_cast<float>(params[kCap]);
    const float range = std::max(scaled(most) - scaled(least), kLeastRange);
    start_ = (scaled(least) + scaled(most) - range) / 2;
    per_unit_ = bins_ / range;
    least_carried_ = power_ == 0 ? start_ - cap * range : 0;
    const float top = start_ + (1 + cap) * range;
    most_carried_ = power_ == 0 ? top : std::exp(power_ * top) - floor_;
  }

  /// The healthy range runs from knot 1 to knot bins + 1.
  float knot(float value) const { return 1 + (scaled(value) - start_) * per_unit_; }
  /// Gives how many deviations a knot lies beyond the healthy range. A sensor can only get so quiet, so that has none.
  float excess(float knot) const {
    return std::max({knot - bins_ - 1, power_ == 0 ? 1 - knot : 0, 0.0F}) * kRangeDeviations / bins_;
  }
  float carried(float value) const { return std::clamp(value, least_carried_, most_carried_); }

 private:
  float scaled(float value) const { return power_ == 0 ? value : std::log(value + floor_) / power_; }

  float power_;  // of a size; 0 for a level
  float floor_;  // added to a size before its logarithm
  float bins_;
  float start_ = 0;
  float per_unit_ = 0;
  float least_carried_ = 0;
  float most_carried_ = 0;
};

/// `ranges` has the least and the most of each statistic of each sensor.
std::vector<Axis> axes_of(const Matrix& usual, const Matrix& ranges, const Params& params) {
  std::vector<Axis> axes;
  axes.reserve(ranges.rows());
  for (std::size_t n = 0; n < ranges.rows(); ++n)
    axes.emplace_back(n % kStatistics, usual.values()[n], ranges(n, 0), ranges(n, 1), params);
  return axes;
}

/// Gives the knot below, and how far it is on to the next.
std::pair<std::size_t, float> between_knots(float knot, std::size_t knots) {
  const float place = std::clamp(knot, 0.0F, static_cast<float>(knots - 1));
  const std::size_t below = std::min(static_cast<std::size_t>(place), knots - 2);
  return {below, place - static_cast<float>(below)};
}

class MovingHistograms final : public Scorer {
 public:
  MovingHistograms(LinearMap residuals, MovingStatistics statistics, Matrix ranges, Matrix rarities,
                   std::vector<float> weights, const Params& params)
      : residuals_(std::move(residuals)),
        statistics_(std::move(statistics)),
        ranges_(std::move(ranges)),
        rarities_(std::move(rarities)),
        weights_(std::move(weights)),
        axes_(axes_of(statistics_.usual(), ranges_, params)),
        beyond_(static_cast<float>(params[kBeyond])) {}

  void save(Writer& out) const override {
    residuals_.save(out.child("residuals"));
    statistics_.usual().save(out, "usual");
    ranges_.save(out, "ranges");
    rarities_.save(out, "rarities");
    out.array("weights", weights_);
  }

 private:
  std::size_t state_size() const override { return MovingStatistics::kState * weights_.size(); }

  Evidence score(MatrixView rows, State& state, const Context& ctx) const override {
    const Matrix residuals = residuals_.apply(rows, ctx);
    Evidence evidence(rows.rows, rows.cols);
    for (std::size_t i = 0; i < rows.rows; ++i) {
      float total = 0;
      for (std::size_t j = 0; j < rows.cols; ++j) {
        float* own = &state.values[j * MovingStatistics::kState];
        if (state.seen + i == 0) statistics_.start(j, rows(i, j), own);
        statistics_.step(j, rows(i, j), residuals(i, j), own);
        total += evidence.blame(i, j) = weights_[j] * weigh_and_carry(j, own);
      }
      evidence.score[i] = std::sqrt(total);
    }
    return evidence;
  }

  float weigh_and_carry(std::size_t sensor, float* state) const {
    // After a start, the levels pass through values that the sensor may never take.
    const float trust = state[MovingStatistics::kSettled] * state[MovingStatistics::kSettled];
    float sum = 0;
    for (std::size_t s = 0; s < kStatistics; ++s) {
      const std::size_t n = sensor * kStatistics + s;
      const float knot = axes_[n].knot(state[s]);
      const auto [below, share] = between_knots(knot, rarities_.cols());
      float rarity = (1 - share) * rarities_(n, below) + share * rarities_(n, below + 1);
      if (const float excess = axes_[n].excess(knot); excess > 0) {
        // One wild sensor moves the residuals of all its peers, which would then take the blame.
        rarity += std::log1p(excess) + (s == kResidual ? 0 : beyond_ * excess);
        state[s] = axes_[n].carried(state[s]);
      }
      if (s == kQuickLevel || s == kSlowLevel) rarity *= trust;
      sum += rarity * rarity;
    }
    return sum;
  }

  LinearMap residuals_;
  MovingStatistics statistics_;
  Matrix ranges_;
  Matrix rarities_;  // per statistic and knot, -log10 of the share of rows at knots that are no more crowded
  std::vector<float> weights_;
  std::vector<Axis> axes_;
  float beyond_;
};

Matrix usual_statistics(const Training& training, const Matrix& residuals, const Params& params) {
  Matrix usual(training.rows.cols(), kStatistics);
  for (std::size_t j = 0; j < usual.rows(); ++j)
    usual(j, kQuickLevel) = usual(j, kSlowLevel) = static_cast<float>(moments(column_of(training.rows, j)).mean);
  Dense sums(usual.rows(), kSizes);
  MovingStatistics(usual, params).scan(training, residuals, [&](std::size_t j, const float*, const Statistics& latest) {
    for (std::size_t s = 0; s < kSizes; ++s) sums(j, s) += latest[s];
  });
  for (std::size_t j = 0; j < usual.rows(); ++j) {
    for (std::size_t s = 0; s < kSizes; ++s)
      usual(j, s) = static_cast<float>(sums(j, s) / static_cast<double>(training.rows.rows()));
  }
  return usual;
}

Matrix rarities_of(const Dense& counts, double rows) {
  Matrix rarities(counts.rows, counts.cols);
  std::vector<double> smoothed(counts.cols);
  for (std::size_t n = 0; n < counts.rows; ++n) {
    for (std::size_t k = 0; k < counts.cols; ++k)
      smoothed[k] =
          (2 * counts(n, k) + (k > 0 ? counts(n, k - 1) : 0) + (k + 1 < counts.cols ? counts(n, k + 1) : 0)) / 4;
    for (std::size_t k = 0; k < counts.cols; ++k) {
      double as_rare = 0;
      for (const double other : smoothed) as_rare += other <= smoothed[k] ? other : 0;
      rarities(n, k) = static_cast<float>(-std::log10(std::clamp<double>(as_rare / rows, kRarest, 1)));
    }
  }
  return rarities;
}

/// All flags and constants together count as one sensor. Some status bit is always in a rare state.
std::vector<float> sensor_weights(const Matrix& rows) {
  std::vector<float> weights(rows.cols(), 1);
  std::vector<std::size_t> flags;
  for (std::size_t j = 0; j < rows.cols(); ++j) {
    const std::vector<double> values = column_of(rows, j);
    const auto ends = std::ranges::minmax(values);
    if (std::ranges::all_of(values, [&](double value) { return value == ends.min || value == ends.max; }))
      flags.push_back(j);
  }
  for (const std::size_t j : flags) weights[j] = 1.0F / static_cast<float>(flags.size());
  return weights;
}

StagePtr fit(const Training& training, const Params& params, const Context& ctx) {
  LinearMap to_residuals = cross_residuals(training, kRidge);
  const Matrix residuals = to_residuals.apply(training.rows, ctx);
  MovingStatistics statistics(usual_statistics(training, residuals, params), params);

  Matrix ranges(training.rows.cols() * kStatistics, 2);
  for (std::size_t n = 0; n < ranges.rows(); ++n) std::ranges::fill(ranges.row(n), statistics.usual().values()[n]);
  statistics.scan(training, residuals, [&](std::size_t j, const float* state, const Statistics&) {
    for (std::size_t s = 0, n = j * kStatistics; s < kStatistics; ++s, ++n) {
      ranges(n, 0) = std::min(ranges(n, 0), state[s]);
      ranges(n, 1) = std::max(ranges(n, 1), state[s]);
    }
  });

  const std::vector<Axis> axes = axes_of(statistics.usual(), ranges, params);
  Dense counts(axes.size(), params[kBins] + kMarginKnots);
  statistics.scan(training, residuals, [&](std::size_t j, const float* state, const Statistics&) {
    for (std::size_t s = 0, n = j * kStatistics; s < kStatistics; ++s, ++n) {
      const auto [below, share] = between_knots(axes[n].knot(state[s]), counts.cols);
      counts(n, below) += 1 - share;
      counts(n, below + 1) += share;
    }
  });
  return std::make_shared<MovingHistograms>(std::move(to_residuals), std::move(statistics), std::move(ranges),
                                            rarities_of(counts, static_cast<double>(training.rows.rows())),
                                            sensor_weights(training.rows), params);
}

StagePtr load(const Reader& in, const Params& params, std::size_t inputs) {
  Matrix usual = Matrix::load(in, "usual", kStatistics);
  Matrix ranges = Matrix::load(in, "ranges", 2);
  Matrix rarities = Matrix::load(in, "rarities", params[kBins] + kMarginKnots);
  Reader::require(usual.rows() == inputs && ranges.rows() == inputs * kStatistics && rarities.rows() == ranges.rows(),
                  "rarities");
  for (std::size_t n = 0; n < ranges.rows(); ++n) {
    const bool is_signed = n % kStatistics >= kSizes;
    Reader::require(ranges(n, 0) <= usual.values()[n] && usual.values()[n] <= ranges(n, 1) &&
                        (is_signed || ranges(n, 0) >= 0) && std::isfinite(ranges(n, 1) - ranges(n, 0)),
                    "ranges");
  }
  return std::make_shared<MovingHistograms>(LinearMap::load(in.child("residuals"), inputs, inputs),
                                            MovingStatistics(std::move(usual), params), std::move(ranges),
                                            std::move(rarities), in.array<float>("weights", inputs), params);
}

Cost cost(Shape shape, const Params& params) {
  const Cost residuals = precision_cost(shape, params);
  return {.fit = residuals.fit + shape.rows * (residuals.per_row + 50 * shape.cols),
          .per_row = residuals.per_row + 35 * shape.cols};
}

}  // namespace

Method moving_hbos() {
  return {
      .name = "moving_hbos",
      .summary = "Asks how rare each sensor's recent level, roughness and spread are; finds dull and noisy ones too.",
      .series_only = true,
      .pairing = {.linear = true, .smoothing_rows = 0},
      .params = {kQuick, kSlow, kBins, kCap, kBeyond},
      .cost = cost,
      .fit = fit,
      .load = load};
}

}  // namespace andon::methods::moving_hbos
