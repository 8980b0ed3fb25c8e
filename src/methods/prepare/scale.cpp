#include <algorithm>
#include <cmath>

#include "methods/method.hpp"
#include "numeric/statistics.hpp"

namespace andon::methods::scale {
namespace {

constexpr unsigned kNeeds = kNumeric | kComplete;
constexpr double kLinearUpTo = 1e4;  // beyond this a value grows by its logarithm, so that no square overflows

class Scaler final : public Transform {
 public:
  Scaler(std::vector<double> centres, std::vector<double> factors)
      : centres_(std::move(centres)), factors_(std::move(factors)) {}

  std::size_t outputs() const override { return centres_.size(); }

  void save(Writer& out) const override {
    out.array("centres", centres_);
    out.array("factors", factors_);
  }

 private:
  Matrix apply(MatrixView rows, State& /*state*/, const Context& /*ctx*/) const override {
    Matrix scaled(rows.rows, rows.cols);
    for (std::size_t i = 0; i < rows.rows; ++i) {
      for (std::size_t j = 0; j < rows.cols; ++j) {
        double value = (rows(i, j) - centres_[j]) * factors_[j];
        if (std::abs(value) > kLinearUpTo) {
          value = std::copysign(kLinearUpTo * (1 + std::log(std::abs(value) / kLinearUpTo)), value);
        }
        scaled(i, j) = static_cast<float>(value);
      }
    }
    return scaled;
  }

  std::vector<double> centres_;
  std::vector<double> factors_;
};

struct Scale {
  double centre;
  double spread;
};

Scale standard(std::vector<double>& values) {
  const auto [mean, deviation] = moments(values);
  return {mean, deviation};
}

// The quartiles of a mostly constant column coincide, so its deviation sets a floor.
Scale robust(std::vector<double>& values) {
  constexpr double kNormalQuartileRange = 1.349;
  const double spread = (quantile(values, 0.75) - quantile(values, 0.25)) / kNormalQuartileRange;
  return {quantile(values, 0.5), std::max(spread, 0.1 * moments(values).deviation)};
}

Scale range(std::vector<double>& values) {
  const auto [least, most] = std::ranges::minmax(values);
  return {(least + most) / 2, (most - least) / 4};
}

template <Scale (*kMeasure)(std::vector<double>&)>
StagePtr fit(const Training& training, const Params& /*params*/, const Context& ctx) {
  std::vector<double> centres(training.rows.cols());
  std::vector<double> factors(training.rows.cols());
  parallel_each(ctx, centres.size(), [&](std::size_t j) {
    std::vector<double> values = column_of(training.rows, j);
    const auto [centre, spread] = kMeasure(values);
    centres[j] = centre;
    factors[j] = spread > 0 ? 1 / spread : 1;  // the encoder has already given a constant column its unit
  });
  return std::make_shared<Scaler>(std::move(centres), std::move(factors));
}

StagePtr load(const Reader& in, const Params& /*params*/, std::size_t inputs) {
  return std::make_shared<Scaler>(in.array<double>("centres", inputs), in.array<double>("factors", inputs));
}

Method scaling(std::string_view name, std::string_view alias, std::string_view summary, decltype(Method::fit) fit) {
  return {.name = name,
          .aliases = {alias},
          .role = Role::prepare,
          .summary = summary,
          .needs = kNeeds,
          .provides = kScaled,
          .fit = fit,
          .load = load};
}

}  // namespace

Method scale_standard() {
  return scaling("scale_standard", "standardscaler", "Measures each column in standard deviations from its mean.",
                 fit<standard>);
}

Method scale_robust() {
  return scaling("scale_robust", "robustscaler", "Measures each column from its median, by its quartiles.",
                 fit<robust>);
}

Method scale_minmax() {
  return scaling("scale_minmax", "minmaxscaler",
                 "Maps each column's healthy range onto -2 to 2, which quietens long-tailed columns.", fit<range>);
}

}  // namespace andon::methods::scale
