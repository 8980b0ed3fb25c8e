// Histogram-based outlier score (Goldstein and Dengel, 2012), with PyOD's bins and smoothing. Each column's term is
// counted from its fullest bin, and goes on rising outside the healthy range.
#include "methods/table/marginals.hpp"

namespace andon::methods {
namespace {

constexpr Param<int> kBins{"bins", 10, 2, 1000, "Bins of equal width in each column."};
constexpr Param<double> kAlpha{"alpha", 0.1, 1e-6, 1,
                               "Added to each density, so that an empty bin is not infinitely odd."};
constexpr Param<double> kTolerance{"tolerance", 0.5, 0, 1,
                                   "Bin widths past the range that still count as the last bin."};

double bin_width(const Envelope& envelope, std::size_t column, std::size_t bins) {
  const double range = static_cast<double>(envelope.most(column)) - envelope.least(column);
  return (range > 0 ? range : 1) / static_cast<double>(bins);
}

std::size_t bin_of(double offset, double width, std::size_t bins) {
  return static_cast<std::size_t>(std::max(0.0, std::min(offset / width, static_cast<double>(bins - 1))));
}

class HistogramScorer final : public Scorer {
 public:
  HistogramScorer(Matrix rarities, Envelope envelope, const Params& params)
      : rarities_(std::move(rarities)), envelope_(std::move(envelope)), tolerance_(params[kTolerance]) {}

  void save(Writer& out) const override {
    rarities_.save(out, "rarities");
    envelope_.save(out);
  }

 private:
  Evidence score(MatrixView rows, State& /*state*/, const Context& ctx) const override {
    return sum_over_columns(rows, ctx, [&](std::size_t j, float value) {
      const double width = bin_width(envelope_, j, rarities_.cols());
      const double beyond = envelope_.excess(j, value) - tolerance_ * width;
      if (beyond > 0) return std::ranges::max(rarities_.row(j)) + static_cast<float>(beyond);
      return rarities_(j, bin_of(static_cast<double>(value) - envelope_.least(j), width, rarities_.cols()));
    });
  }

  Matrix rarities_;  // per column and bin, in bits
  Envelope envelope_;
  double tolerance_;
};

StagePtr fit(const Training& training, const Params& params, const Context& ctx) {
  const MatrixView rows = training.rows;
  Envelope envelope(rows);
  Matrix rarities(rows.cols, params[kBins]);
  parallel_each(ctx, rows.cols, [&](std::size_t j) {
    const double width = bin_width(envelope, j, rarities.cols());
    std::vector<double> densities(rarities.cols(), params[kAlpha]);
    const double per_row = 1 / (width * static_cast<double>(rows.rows));
    for (std::size_t i = 0; i < rows.rows; ++i) {
      densities[bin_of(static_cast<double>(rows(i, j)) - envelope.least(j), width, densities.size())] += per_row;
    }
    const double fullest = std::ranges::max(densities);
    std::ranges::transform(densities, rarities.row(j).begin(),
                           [&](double density) { return static_cast<float>(std::log2(fullest / density)); });
  });
  return std::make_shared<HistogramScorer>(std::move(rarities), std::move(envelope), params);
}

StagePtr load(const Reader& in, const Params& params, std::size_t inputs) {
  Matrix rarities = Matrix::load(in, "rarities", params[kBins]);
  Reader::require(rarities.rows() == inputs, "rarities");
  return std::make_shared<HistogramScorer>(std::move(rarities), Envelope(in, inputs), params);
}

}  // namespace

Method hbos() {
  return {.name = "hbos",
          .summary = "Flags values in sparse bins of their columns' histograms; the quickest, and blind to relations.",
          .params = {kBins, kAlpha, kTolerance},
          .fit = fit,
          .load = load};
}

}  // namespace andon::methods
