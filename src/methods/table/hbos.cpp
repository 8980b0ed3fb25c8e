// Histogram-based outlier score (Goldstein and Dengel, 2012), with PyOD's bins and smoothing. Each column's term is
// counted from its fullest bin, and goes on rising outside the healthy range.
#include "methods/method.hpp"
#include "methods/table/envelope.hpp"
#include "numeric/parts.hpp"
#include "numeric/spans.hpp"

namespace andon::methods::hbos {
namespace {

constexpr Param<int> kBins{"bins", 10, 2, 1000, "Bins of equal width in each column."};
constexpr Param<double> kAlpha{"alpha", 0.1, 1e-6, 1,
                               "Added to each density, so that an empty bin is not infinitely odd."};
constexpr Param<double> kTolerance{"tolerance", 0.5, 0, 1,
                                   "Bin widths past the range that still count as the last bin."};

class Bins {
 public:
  Bins(const Envelope& envelope, std::size_t cols, std::size_t count) : last_(static_cast<double>(count - 1)) {
    for (std::size_t j = 0; j < cols; ++j) {
      const double range = static_cast<double>(envelope.most(j)) - envelope.least(j);
      starts_.push_back(envelope.least(j));
      widths_.push_back((range > 0 ? range : 1) / static_cast<double>(count));
    }
  }

  double width(std::size_t column) const { return widths_[column]; }

  void find(std::span<const float> row, std::span<std::int32_t> bins) const {
    const double last = last_;
#pragma omp simd
    for (std::size_t j = 0; j < row.size(); ++j) {
      const double place = (row[j] - starts_[j]) / widths_[j];
      const double from_first = place > 0 ? place : 0;
      bins[j] = static_cast<std::int32_t>(from_first < last ? from_first : last);
    }
  }

 private:
  double last_;
  std::vector<double> starts_;
  std::vector<double> widths_;
};

class HistogramScorer final : public Scorer {
 public:
  HistogramScorer(Matrix rarities, Envelope envelope, const Params& params)
      : rarities_(std::move(rarities)),
        envelope_(std::move(envelope)),
        bins_(envelope_, rarities_.rows(), rarities_.cols()),
        tolerance_(params[kTolerance]) {}

  void save(Writer& out) const override {
    rarities_.save(out, "rarities");
    envelope_.save(out);
  }

 private:
  Evidence score(MatrixView rows, State& /*state*/, const Context& ctx) const override {
    Evidence evidence(rows.rows, rows.cols);
    parallel_blocks(ctx, rows.rows, 1024, [&](std::size_t begin, std::size_t end) {
      std::vector<std::int32_t> bins(rows.cols);
      for (std::size_t i = begin; i < end; ++i) {
        const std::span<float> terms = evidence.blame.row(i);
        bins_.find(rows.row(i), bins);
        for (std::size_t j = 0; j < rows.cols; ++j) terms[j] = rarities_(j, bins[j]);
        if (envelope_.total_excess(rows.row(i)) > 0) extend(rows.row(i), terms);
        evidence.score[i] = sum_of(terms);
        square_each(terms);
      }
    });
    return evidence;
  }

  void extend(std::span<const float> row, std::span<float> terms) const {
    for (std::size_t j = 0; j < row.size(); ++j) {
      const double beyond = envelope_.excess(j, row[j]) - tolerance_ * bins_.width(j);
      if (beyond > 0) terms[j] = std::ranges::max(rarities_.row(j)) + static_cast<float>(beyond);
    }
  }

  Matrix rarities_;  // per column and bin, in bits
  Envelope envelope_;
  Bins bins_;
  double tolerance_;
};

StagePtr fit(const Training& training, const Params& params, const Context& ctx) {
  const MatrixView rows = training.rows;
  Envelope envelope(rows, ctx);
  Matrix rarities(rows.cols, params[kBins]);
  const Bins bins(envelope, rows.cols, rarities.cols());
  using Counts = std::vector<std::uint32_t>;
  const auto count = [&](Counts& counts, std::size_t begin, std::size_t end) {
    std::vector<std::int32_t> found(rows.cols);
    for (std::size_t i = begin; i < end; ++i) {
      bins.find(rows.row(i), found);
      for (std::size_t j = 0; j < rows.cols; ++j) ++counts[j * rarities.cols() + found[j]];
    }
  };
  const std::size_t cells = rarities.values().size();
  const std::vector<Counts> parts = gather_parts(ctx, rows.rows, Counts(cells), cells, count);
  for (std::size_t j = 0; j < rows.cols; ++j) {
    std::vector<double> densities(rarities.cols(), params[kAlpha]);
    const double per_row = 1 / (bins.width(j) * static_cast<double>(rows.rows));
    for (const Counts& counts : parts) {
      for (std::size_t b = 0; b < densities.size(); ++b) densities[b] += per_row * counts[j * densities.size() + b];
    }
    const double fullest = std::ranges::max(densities);
    std::ranges::transform(densities, rarities.row(j).begin(),
                           [&](double density) { return static_cast<float>(std::log2(fullest / density)); });
  }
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

}  // namespace andon::methods::hbos
