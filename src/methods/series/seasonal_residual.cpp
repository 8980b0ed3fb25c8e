// Each reading against the median of the readings one, two and more cycles before it, so a file may start at any
// phase. A lasting shift soon enters that median, so a term for readings outside the healthy range is added.
#include <algorithm>
#include <array>
#include <cmath>

#include "methods/method.hpp"
#include "methods/table/envelope.hpp"
#include "numeric/statistics.hpp"

namespace andon::methods::seasonal_residual {
namespace {

constexpr Param<int> kPeriod{"period", 0, 0, 32768, "Rows in a cycle; 0 finds each sensor's own."};
constexpr Param<int> kCycles{"cycles", 3, 1, 9, "Earlier cycles whose median is the expected reading."};
constexpr double kLeastDeviation = 0.02;

struct Season {
  std::uint32_t period = 0;  // 0 for a sensor without a cycle
  float mean = 0;
  float spread = 1;     // about the mean
  float deviation = 1;  // about the earlier cycles
};

/// Of the rows of `rows` whole periods before `row`, of which there are `cycles`, at least one.
float median_before(MatrixView rows, std::size_t row, std::size_t column, std::size_t period, std::size_t cycles) {
  std::array<float, kCycles.most> earlier{};
  for (std::size_t c = 0; c < cycles; ++c) earlier[c] = rows(row - (c + 1) * period, column);
  std::ranges::sort(std::span(earlier).first(cycles));
  return (earlier[(cycles - 1) / 2] + earlier[cycles / 2]) / 2;
}

class SeasonScorer final : public Scorer {
 public:
  SeasonScorer(std::vector<Season> seasons, std::size_t cycles, Envelope envelope)
      : seasons_(std::move(seasons)),
        cycles_(cycles),
        lags_(cycles * std::ranges::max(seasons_, {}, &Season::period).period),
        envelope_(std::move(envelope)) {}

  void save(Writer& out) const override {
    std::vector<std::uint32_t> periods;
    std::vector<float> moments;
    for (const Season& season : seasons_) {
      periods.push_back(season.period);
      moments.insert(moments.end(), {season.mean, season.spread, season.deviation});
    }
    out.array("periods", periods);
    out.array("moments", moments);
    envelope_.save(out);
  }

 private:
  std::size_t state_size() const override { return lags_ * seasons_.size(); }

  Evidence score(MatrixView rows, State& state, const Context& ctx) const override {
    const Matrix history = with_history(rows, lags_, state);
    Evidence evidence(rows.rows, rows.cols);
    parallel_blocks(ctx, rows.rows, 1024, [&](std::size_t begin, std::size_t end) {
      for (std::size_t i = begin; i < end; ++i) {
        float sum = 0;
        for (std::size_t j = 0; j < rows.cols; ++j) {
          const Season& season = seasons_[j];
          const std::size_t cycles = season.period == 0 ? 0 : std::min(cycles_, (state.seen + i) / season.period);
          const float residual =
              cycles == 0
                  ? (rows(i, j) - season.mean) / season.spread
                  : (rows(i, j) - median_before(history, lags_ + i, j, season.period, cycles)) / season.deviation;
          const float excess = envelope_.excess(j, rows(i, j)) / season.deviation;
          sum += evidence.blame(i, j) = residual * residual + excess * excess;
        }
        evidence.score[i] = std::sqrt(sum);
      }
    });
    return evidence;
  }

  std::vector<Season> seasons_;
  std::size_t cycles_;
  std::size_t lags_;
  Envelope envelope_;
};

/// The autocorrelation fades with the lag, which pulls a long period's peak early; exact differences put that right.
std::size_t period_of(const std::vector<double>& values) {
  std::size_t period = dominant_period(values);
  const auto mismatch = [&](std::size_t lag) {
    double sum = 0;
    for (std::size_t i = lag; i < values.size(); ++i)
      sum += (values[i] - values[i - lag]) * (values[i] - values[i - lag]);
    return sum / static_cast<double>(values.size() - lag);
  };
  for (std::size_t step = period / 16; step > 0; step /= 2) {
    period = std::ranges::min({period, period - step, period + step}, {}, mismatch);
  }
  return std::min<std::size_t>(period, kPeriod.most);
}

Season season_of(const Training& training, std::size_t column, const Params& params) {
  const std::vector<MatrixView> stretches = training.stretches();
  const auto [mean, deviation] = moments(column_of(training.rows, column));
  const auto spread = static_cast<float>(deviation > 0 ? std::max(deviation, kLeastDeviation) : 1);
  const Season plain{0, static_cast<float>(mean), spread, spread};
  const std::size_t period = params[kPeriod] > 0
                                 ? params[kPeriod]
                                 : period_of(column_of(std::ranges::max(stretches, {}, &MatrixView::rows), column));
  if (period == 0 || deviation == 0) return plain;

  double squares = 0;
  double count = 0;
  for (const MatrixView stretch : stretches) {
    for (std::size_t i = period; i < stretch.rows; ++i, ++count) {
      const std::size_t cycles = std::min<std::size_t>(params[kCycles], i / period);
      squares += std::pow(stretch(i, column) - median_before(stretch, i, column, period, cycles), 2);
    }
  }
  const auto residual = static_cast<float>(std::max(std::sqrt(squares / count), kLeastDeviation));
  if (params[kPeriod] == 0 && residual >= spread) return plain;
  return {static_cast<std::uint32_t>(period), plain.mean, spread, residual};
}

StagePtr fit(const Training& training, const Params& params, const Context& ctx) {
  const std::size_t longest = std::ranges::max(training.stretches(), {}, &MatrixView::rows).rows;
  require_at_most(kPeriod, params[kPeriod], longest * 2 / 3, "the healthy history");
  std::vector<Season> seasons(training.rows.cols());
  parallel_each(ctx, seasons.size(), [&](std::size_t j) { seasons[j] = season_of(training, j, params); });
  return std::make_shared<SeasonScorer>(std::move(seasons), params[kCycles], Envelope(training.rows));
}

StagePtr load(const Reader& in, const Params& params, std::size_t inputs) {
  const auto periods = in.array<std::uint32_t>("periods", inputs);
  const auto moments = in.array<float>("moments", 3 * inputs);
  std::vector<Season> seasons(inputs);
  for (std::size_t j = 0; j < inputs; ++j) {
    Reader::require(periods[j] <= kPeriod.most, "periods");
    seasons[j] = {periods[j], moments[3 * j], moments[3 * j + 1], moments[3 * j + 2]};
  }
  return std::make_shared<SeasonScorer>(std::move(seasons), params[kCycles], Envelope(in, inputs));
}

Cost cost(Shape shape, const Params& params) {
  const double per_row = shape.cols * (5 + 5 * params[kCycles]);
  return {.fit = shape.rows * (per_row + 100 * shape.cols), .per_row = per_row};
}

}  // namespace

Method seasonal_residual() {
  return {.name = "seasonal_residual",
          .aliases = {"seasonal_residuals", "seasonal"},
          .summary = "Compares each reading with the same point of the last cycles; for daily and batch rhythms.",
          .series_only = true,
          .params = {kPeriod, kCycles},
          .cost = cost,
          .fit = fit,
          .load = load};
}

}  // namespace andon::methods::seasonal_residual
