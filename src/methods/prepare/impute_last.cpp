// Carries a reading across the gaps that it says something about. Longer gaps are left to the next imputer, since a
// held value that the other sensors move away from would look like a fault.
#include <cmath>

#include "methods/method.hpp"
#include "numeric/drift.hpp"
#include "numeric/statistics.hpp"

namespace andon::methods::impute_last {
namespace {

constexpr Param<int> kRows{"rows", 3, 0, 1000000, "Longest gap bridged in a smooth sensor that is read on most rows."};
constexpr double kSmooth = 0.5;    // autocorrelation from which the last reading beats the mean
constexpr double kOnChange = 0.5;  // gap share from which a tag is taken to be logged only when it changes

class LastImputer final : public Transform {
 public:
  explicit LastImputer(std::vector<float> limits) : limits_(std::move(limits)) {}

  std::size_t outputs() const override { return limits_.size(); }
  void save(Writer& out) const override { out.array("limits", limits_); }

 private:
  std::size_t state_size() const override { return 2 * limits_.size(); }
  bool keeps_categories() const override { return true; }

  Matrix apply(MatrixView rows, State& state, const Context& /*ctx*/) const override {
    float* last = state.values.data();
    float* rows_left = last + rows.cols;
    Matrix filled(rows);
    for (std::size_t i = 0; i < rows.rows; ++i) {
      for (std::size_t j = 0; j < rows.cols; ++j) {
        if (!std::isnan(rows(i, j))) {
          last[j] = rows(i, j);
          rows_left[j] = limits_[j];
        } else if (rows_left[j] > 0) {
          filled(i, j) = last[j];
          rows_left[j] -= 1;
        }
      }
    }
    return filled;
  }

  std::vector<float> limits_;
};

StagePtr fit(const Training& training, const Params& params, const Context& ctx) {
  const std::vector<bool> wandering = wandering_columns(training.rows);
  std::vector<float> limits(training.rows.cols());
  parallel_each(ctx, limits.size(), [&](std::size_t j) {
    const std::vector<double> values = column_of(training.rows, j);
    const bool on_change = static_cast<double>(values.size()) < kOnChange * static_cast<double>(training.rows.rows());
    if (training.is_category(j) || wandering[j] || on_change || moments(values).deviation == 0) {
      limits[j] = INFINITY;
    } else if (lag_one_autocorrelation(values) > kSmooth) {
      limits[j] = static_cast<float>(params[kRows]);
    }
  });
  return std::make_shared<LastImputer>(std::move(limits));
}

StagePtr load(const Reader& in, const Params& /*params*/, std::size_t inputs) {
  return std::make_shared<LastImputer>(in.array<float>("limits", inputs));
}

}  // namespace

Method impute_last() {
  return {.name = "impute_last",
          .aliases = {"ffill"},
          .role = Role::prepare,
          .summary = "Holds the last reading over short gaps, and over any gap in a slow or on-change tag.",
          .series_only = true,
          .needs = 0,
          .params = {kRows},
          .fit = fit,
          .load = load};
}

}  // namespace andon::methods::impute_last
