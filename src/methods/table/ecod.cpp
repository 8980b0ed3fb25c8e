// Empirical tail probabilities, summed over the columns (Li et al., 2022). PyOD's version pools the scored batch with
// the training rows; here the distributions are frozen at fit, and go on as exponential tails outside the healthy
// range.
#include "methods/method.hpp"
#include "methods/table/envelope.hpp"
#include "numeric/random.hpp"

namespace andon::methods {
namespace {

constexpr Param<int> kMaxRows{"max_rows", 8192, 10, 1000000, "Healthy rows kept; a longer history is sampled."};

/// How many of the rising `values` satisfy `below`, without branches.
template <class Below>
std::size_t count_below(std::span<const float> values, Below below) {
  const float* first = values.data();
  for (std::size_t size = values.size(); size > 1; size -= size / 2) first += below(first[size / 2 - 1]) ? size / 2 : 0;
  return static_cast<std::size_t>(first - values.data()) + (below(*first) ? 1 : 0);
}

class EcodScorer final : public Scorer {
 public:
  EcodScorer(Matrix sorted, Envelope envelope)
      : sorted_(std::move(sorted)), envelope_(std::move(envelope)), surprise_(sorted_.cols() + 1) {
    for (std::size_t tail = 0; tail < surprise_.size(); ++tail) {
      surprise_[tail] = std::log(static_cast<float>(surprise_.size()) / static_cast<float>(tail + 1));
    }
  }

  void save(Writer& out) const override {
    sorted_.save(out, "sorted");
    envelope_.save(out);
  }

 private:
  Evidence score(MatrixView rows, State& /*state*/, const Context& ctx) const override {
    Evidence evidence(rows.rows, rows.cols);
    parallel_blocks(ctx, rows.rows, 1024, [&](std::size_t begin, std::size_t end) {
      for (std::size_t j = 0; j < rows.cols; ++j) {
        for (std::size_t i = begin; i < end; ++i) {
          const float value = rows(i, j);
          const std::size_t at_most = count_below(sorted_.row(j), [=](float x) { return x <= value; });
          const std::size_t at_least = sorted_.cols() - count_below(sorted_.row(j), [=](float x) { return x < value; });
          const float excess = envelope_.excess(j, value);
          const float surprise = surprise_[std::min(at_most, at_least)] + excess;
          evidence.score[i] += surprise;
          evidence.blame(i, j) = surprise * surprise;
        }
      }
    });
    return evidence;
  }

  Matrix sorted_;  // one row per column
  Envelope envelope_;
  std::vector<float> surprise_;  // by the count of healthy rows in the tail
};

StagePtr fit(const Training& training, const Params& params, const Context& ctx) {
  const auto kept = Random(ctx.seed).sample(training.rows.rows(), params[kMaxRows]);
  Matrix sorted(training.rows.cols(), kept.size());
  parallel_each(ctx, sorted.rows(), [&](std::size_t j) {
    for (std::size_t i = 0; i < kept.size(); ++i) sorted(j, i) = training.rows(kept[i], j);
    std::ranges::sort(sorted.row(j));
  });
  return std::make_shared<EcodScorer>(std::move(sorted), Envelope(training.rows));
}

StagePtr load(const Reader& in, const Params& /*params*/, std::size_t inputs) {
  Matrix sorted = Matrix::load(in, "sorted");
  Reader::require(sorted.rows() == inputs, "sorted");
  return std::make_shared<EcodScorer>(std::move(sorted), Envelope(in, inputs));
}

Cost cost(Shape shape, const Params& params) {
  return {.fit = shape.cols * (60 * std::min<double>(shape.rows, params[kMaxRows]) + shape.rows),
          .per_row = 30 * shape.cols};
}

}  // namespace

Method ecod() {
  return {.name = "ecod",
          .summary = "Flags rows with many values in their columns' tails; blind to relations between columns.",
          .params = {kMaxRows},
          .cost = cost,
          .fit = fit,
          .load = load};
}

}  // namespace andon::methods
