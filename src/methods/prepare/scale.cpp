#include <algorithm>
#include <cmath>

#include "methods/method.hpp"
#include "methods/table/envelope.hpp"
#include "numeric/column_moments.hpp"
#include "numeric/columnwise.hpp"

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
  Matrix apply(MatrixView rows, State& /*state*/, const Context& ctx) const override {
    Matrix scaled(rows.rows, rows.cols);
    parallel_blocks(ctx, rows.rows, 2048, [&](std::size_t begin, std::size_t end) {
      const std::span<float> block = scaled.values().subspan(begin * rows.cols, (end - begin) * rows.cols);
      kernels::scale_rows(rows.slice(begin, end), centres_.data(), factors_.data(), block.data());
      if (kernels::all_below(block, kLinearUpTo)) return;
      for (std::size_t i = begin; i < end; ++i) compress(rows.row(i), scaled.row(i));
    });
    return scaled;
  }

  void compress(std::span<const float> row, std::span<float> scaled) const {
    for (std::size_t j = 0; j < row.size(); ++j) {
      const double value = (row[j] - centres_[j]) * factors_[j];
      if (std::abs(value) > kLinearUpTo)
        scaled[j] =
            static_cast<float>(std::copysign(kLinearUpTo * (1 + std::log(std::abs(value) / kLinearUpTo)), value));
    }
  }

  std::vector<double> centres_;
  std::vector<double> factors_;
};

struct Scale {
  double centre;
  double spread;
};

std::vector<Scale> standard(MatrixView rows, const Context& ctx) {
  std::vector<Scale> scales;
  for (const auto [mean, deviation] : column_moments(rows, ctx)) scales.push_back({mean, deviation});
  return scales;
}

// The quartiles of a mostly constant column coincide, so its deviation sets a floor.
std::vector<Scale> robust(MatrixView rows, const Context& ctx) {
  constexpr double kNormalQuartileRange = 1.349;
  std::vector<Scale> scales = standard(rows, ctx);
  parallel_each(ctx, rows.cols, [&](std::size_t j) {
    std::vector<double> values = column_of(rows, j);
    const double spread = (quantile(values, 0.75) - quantile(values, 0.25)) / kNormalQuartileRange;
    scales[j] = {quantile(values, 0.5), std::max(spread, 0.1 * scales[j].spread)};
  });
  return scales;
}

std::vector<Scale> range(MatrixView rows, const Context& ctx) {
  const Envelope envelope(rows, ctx);
  std::vector<Scale> scales(rows.cols);
  for (std::size_t j = 0; j < rows.cols; ++j) {
    const double least = envelope.least(j);
    const double most = envelope.most(j);
    scales[j] = {(least + most) / 2, (most - least) / 4};
  }
  return scales;
}

template <std::vector<Scale> (*kMeasure)(MatrixView, const Context&)>
StagePtr fit(const Training& training, const Params& /*params*/, const Context& ctx) {
  std::vector<double> centres;
  std::vector<double> factors;
  for (const auto [centre, spread] : kMeasure(training.rows, ctx)) {
    centres.push_back(centre);
    factors.push_back(spread > 0 ? 1 / spread : 1);  // the encoder has already given a constant column its unit
  }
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
