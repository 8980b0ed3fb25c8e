// The "statistical features" of DMAIC-IAD (I.3).
#include <algorithm>
#include <cmath>

#include "methods/method.hpp"
#include "numeric/statistics.hpp"

namespace andon::methods::row_stats {
namespace {

constexpr std::size_t kStatistics = 4;  // mean, deviation, least and most, after the row itself
constexpr double kLeastSpread = 0.05;

class RowStats final : public Transform {
 public:
  RowStats(std::size_t inputs, std::vector<float> centres, std::vector<float> factors)
      : inputs_(inputs), centres_(std::move(centres)), factors_(std::move(factors)) {}

  std::size_t outputs() const override { return inputs_ + kStatistics; }

  void save(Writer& out) const override {
    out.count("inputs", inputs_);
    out.array("centres", centres_);
    out.array("factors", factors_);
  }

  /// Blame on a statistic goes to the columns by how far they are from their healthy centre.
  Matrix blame_inputs(MatrixView inputs, Matrix blame) const override {
    Matrix merged(inputs.rows, inputs_);
    for (std::size_t i = 0; i < inputs.rows; ++i) {
      double shared = 0;
      double squares = 1e-12;
      for (const float part : blame.row(i).last(kStatistics)) shared += part;
      for (const double value : inputs.row(i)) squares += value * value;
      for (std::size_t j = 0; j < inputs_; ++j) {
        merged(i, j) = blame(i, j) + static_cast<float>(shared * inputs(i, j) * inputs(i, j) / squares);
      }
    }
    return merged;
  }

 private:
  Matrix apply(MatrixView rows, State& /*state*/, const Context& ctx) const override {
    Matrix result(rows.rows, outputs());
    parallel_blocks(ctx, rows.rows, 1024, [&](std::size_t begin, std::size_t end) {
      std::vector<double> values(inputs_);
      for (std::size_t i = begin; i < end; ++i) {
        std::ranges::copy(rows.row(i), values.begin());
        std::ranges::copy(rows.row(i), result.row(i).begin());
        const auto [mean, deviation] = moments(values);
        const auto [least, most] = std::ranges::minmax(values);
        const double statistics[kStatistics] = {mean, deviation, least, most};
        for (std::size_t k = 0; k < kStatistics; ++k) {
          result(i, inputs_ + k) = static_cast<float>((statistics[k] - centres_[k]) * factors_[k]);
        }
      }
    });
    return result;
  }

  std::size_t inputs_;
  std::vector<float> centres_;
  std::vector<float> factors_;
};

StagePtr fit(const Training& training, const Params& /*params*/, const Context& ctx) {
  const std::size_t inputs = training.rows.cols();
  std::vector<float> centres(kStatistics);
  std::vector<float> factors(kStatistics, 1);
  const Training raw = RowStats(inputs, centres, factors)(training, ctx);
  for (std::size_t k = 0; k < kStatistics; ++k) {
    const auto [mean, deviation] = moments(column_of(raw.rows, inputs + k));
    centres[k] = static_cast<float>(mean);
    factors[k] = deviation > 0 ? static_cast<float>(1 / std::max(deviation, kLeastSpread)) : 1;
  }
  return std::make_shared<RowStats>(inputs, std::move(centres), std::move(factors));
}

StagePtr load(const Reader& in, const Params& /*params*/, std::size_t inputs) {
  Reader::require(in.count("inputs") == inputs, "inputs");
  return std::make_shared<RowStats>(inputs, in.array<float>("centres", kStatistics),
                                    in.array<float>("factors", kStatistics));
}

Cost cost(Shape shape, const Params& /*params*/) {
  const double per_row = 4 * shape.cols + 20;
  return {.fit = shape.rows * per_row, .per_row = per_row, .widening = 1 + kStatistics / shape.cols};
}

}  // namespace

Method row_stats() {
  return {.name = "row_stats",
          .aliases = {"statistical_features", "row_statistics"},
          .role = Role::features,
          .summary = "Adds each row's mean, deviation, least and most, which show many columns moving a little.",
          .cost = cost,
          .fit = fit,
          .load = load};
}

}  // namespace andon::methods::row_stats
