// One-class support vector machine (Schölkopf et al., 2001) with a Gaussian kernel. The score falls as the decision
// function rises, but comes from its logarithm: the function itself is flat far from the healthy rows.
#include <cmath>

#include "methods/neighbour_evidence.hpp"
#include "methods/table/history_sample.hpp"
#include "numeric/gaussian_sum.hpp"
#include "numeric/one_class.hpp"

namespace andon::methods::ocsvm {
namespace {

constexpr Param<double> kNu{"nu", 0.5, 0.001, 1, "Share of the healthy rows that become support vectors, at least."};
constexpr Param<double> kGamma{"gamma", 0, 0, 1000, "Sharpness of the kernel; 0 means one over the number of columns."};
constexpr double kLeastGamma = 1e-9;

double gamma_of(const Params& params, std::size_t cols) {
  return params[kGamma] > 0 ? std::max(kLeastGamma, params[kGamma]) : 1 / static_cast<double>(cols);
}

class SupportScorer final : public Scorer {
 public:
  SupportScorer(Matrix vectors, std::vector<float> weights, const Params& params)
      : vectors_(std::move(vectors)),
        weights_(std::move(weights)),
        sum_(vectors_, weights_, gamma_of(params, vectors_.cols())) {}

  void save(Writer& out) const override {
    vectors_.save(out, "vectors");
    out.array("weights", weights_);
  }

 private:
  Evidence score(MatrixView rows, State& /*state*/, const Context& ctx) const override {
    Evidence evidence(rows.rows, rows.cols);
    const auto sums = sum_.logarithms(rows, ctx);
    parallel_blocks(ctx, rows.rows, 1024, [&](std::size_t begin, std::size_t end) {
      for (std::size_t i = begin; i < end; ++i) {
        evidence.score[i] = static_cast<float>(std::sqrt(std::max(0.0, -sums[i].value)));
        const Neighbour strongest{0, static_cast<std::uint32_t>(sums[i].largest)};
        neighbour_evidence(rows.row(i), vectors_, {&strongest, 1}, evidence.blame.row(i));
      }
    });
    return evidence;
  }

  Matrix vectors_;
  std::vector<float> weights_;  // they sum to 1
  GaussianSum sum_;
};

StagePtr fit(const Training& training, const Params& params, const Context& ctx) {
  const Matrix rows = history_sample(training, params, ctx);
  const std::vector<float> all = one_class_weights(rows, params[kNu], gamma_of(params, rows.cols()), ctx);
  std::vector<std::size_t> support;
  std::vector<float> weights;
  for (std::size_t i = 0; i < all.size(); ++i) {
    const auto weight = static_cast<float>(all[i] / (params[kNu] * static_cast<double>(all.size())));
    if (weight <= 0) continue;
    support.push_back(i);
    weights.push_back(weight);
  }
  return std::make_shared<SupportScorer>(select_rows(rows, support), std::move(weights), params);
}

StagePtr load(const Reader& in, const Params& params, std::size_t inputs) {
  Matrix vectors = Matrix::load(in, "vectors", inputs);
  std::vector<float> weights = in.array<float>("weights", vectors.rows());
  Reader::require(std::ranges::all_of(weights, [](float weight) { return weight > 0; }), "weights");
  return std::make_shared<SupportScorer>(std::move(vectors), std::move(weights), params);
}

Cost cost(Shape shape, const Params& params) {
  const double rows = history_size(shape, params);
  const double per_term = Cost::kKernel * shape.cols + 0.3;
  return {.fit = 2 * rows * (params[kNu] * rows + 512) * per_term + 1000 * rows,
          .per_row = params[kNu] * rows * per_term + 3 * shape.cols};
}

}  // namespace

Method ocsvm() {
  return {.name = "ocsvm",
          .aliases = {"oneclasssvm", "one_class_svm"},
          .summary = "Draws a smooth boundary around the healthy rows; overlooks narrow gaps between them.",
          .pairing = {.by_distance = true},
          .params = {kNu, kGamma, kHistoryRows},
          .cost = cost,
          .fit = fit,
          .load = load};
}

}  // namespace andon::methods::ocsvm
