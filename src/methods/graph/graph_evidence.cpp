// Several kinds of evidence on a node. Its links, its difference from its neighbours and its own attributes each give a
// sum of tail surprises, as in ECOD and COPOD. Each surplus is a kind by itself, and counts by its size. All are
// measured in their healthy deviations, and join like the sides of a right triangle. So one strong kind decides, and a
// thousand attributes do not drown ten statistics of the links.
#include <algorithm>
#include <cmath>

#include "methods/table/marginals.hpp"
#include "numeric/random.hpp"
#include "numeric/statistics.hpp"

namespace andon::methods::graph_evidence {
namespace {

enum Group : std::size_t { kLinks, kContrasts, kAttributes, kFirstSurplus };

constexpr double kLeastSpread = 0.1;
constexpr float kTieBreak = 0.01F;  // orders the nodes that are usual in every way

class GraphEvidence final : public Scorer {
 public:
  GraphEvidence(const Training& training, const Params& params, const Context& ctx)
      : marginals_(training, params, ctx), columns_(training.graph), long_tails_(training.rows.cols()) {
    for (std::size_t j = 0; j < long_tails_.size(); ++j) {
      const std::vector<double> values(marginals_.sorted(j).begin(), marginals_.sorted(j).end());
      const double mean = moments(values).mean;
      double skew = 0;
      for (const double value : values) skew += (value - mean) * (value - mean) * (value - mean);
      long_tails_[j] = skew < 0 ? -1 : 1;
    }
    const Matrix sample =
        select_rows(training.rows, Random(ctx.seed).sample(training.rows.rows(), params[Marginals::kMaxRows]));
    const Matrix sums = group_sums(terms(sample, ctx));
    for (std::size_t group = 0; group < groups(); ++group) {
      const auto [mean, deviation] = moments(column_of(sums, group));
      centres_.push_back(static_cast<float>(mean));
      spreads_.push_back(static_cast<float>(std::max(deviation, kLeastSpread)));
    }
  }

  GraphEvidence(const Reader& in, std::size_t cols)
      : marginals_(in, cols),
        columns_{in.count("links", cols), in.count("contrasts", cols)},
        long_tails_(in.array<std::int8_t>("long_tails", cols)),
        centres_(in.array<float>("centres")),
        spreads_(in.array<float>("spreads", centres_.size())) {
    Reader::require(centres_.size() >= kFirstSurplus, "centres");
    columns_.surpluses = centres_.size() - kFirstSurplus;
  }

  void save(Writer& out) const override {
    marginals_.save(out);
    out.count("links", columns_.links);
    out.count("contrasts", columns_.contrasts);
    out.array("long_tails", long_tails_);
    out.array("centres", centres_);
    out.array("spreads", spreads_);
  }

 private:
  std::size_t groups() const { return kFirstSurplus + columns_.surpluses; }

  std::size_t group_of(std::size_t column) const {
    if (column < columns_.links) return kLinks;
    if (column < columns_.links + columns_.contrasts) return kContrasts;
    const std::size_t later = column - columns_.links - columns_.contrasts;
    return later < columns_.surpluses ? kFirstSurplus + later : kAttributes;
  }

  /// Squared.
  Matrix terms(MatrixView rows, const Context& ctx) const {
    const auto term = [&](std::size_t column, Marginals::Surprise surprise) {
      const auto [low, high, excess] = surprise;
      if (group_of(column) == kLinks) return std::max(low, high) + excess;
      if (group_of(column) == kContrasts) return high > low ? high + excess : high;
      const float favoured = std::max(long_tails_[column] < 0 ? low : high, (low + high) / 2);
      return (std::max(low, high) + favoured) / 2 + excess;
    };
    Matrix squares = marginals_.sum_over_columns(rows, ctx, term).blame;
    for (std::size_t j = 0; j < rows.cols; ++j) {
      for (std::size_t i = 0; i < rows.rows && group_of(j) >= kFirstSurplus; ++i) {
        const float size = std::max(0.0F, rows(i, j) - marginals_.sorted(j).front());
        squares(i, j) = size * size;
      }
    }
    return squares;
  }

  Matrix group_sums(const Matrix& squares) const {
    Matrix sums(squares.rows(), groups());
    for (std::size_t i = 0; i < squares.rows(); ++i) {
      for (std::size_t j = 0; j < squares.cols(); ++j) sums(i, group_of(j)) += std::sqrt(squares(i, j));
    }
    return sums;
  }

  Evidence score(MatrixView rows, State& /*state*/, const Context& ctx) const override {
    Evidence evidence(rows.rows, 0);
    evidence.blame = terms(rows, ctx);
    const Matrix sums = group_sums(evidence.blame);
    std::vector<float> parts(groups());
    std::vector<float> largest(groups());
    for (std::size_t i = 0; i < rows.rows; ++i) {
      std::ranges::fill(largest, 0);
      for (std::size_t group = 0; group < groups(); ++group) {
        const float above = std::max(0.0F, sums(i, group) - centres_[group]) / spreads_[group];
        evidence.score[i] += parts[group] =
            above * above + kTieBreak * sums(i, group) / (centres_[group] + spreads_[group]);
      }
      evidence.score[i] = std::sqrt(evidence.score[i]);
      // A kind's leading column takes that kind's part, however many columns the kind has.
      const std::span<float> blame = evidence.blame.row(i);
      for (std::size_t j = 0; j < rows.cols; ++j) largest[group_of(j)] = std::max(largest[group_of(j)], blame[j]);
      for (std::size_t j = 0; j < rows.cols; ++j) {
        if (blame[j] > 0) blame[j] *= parts[group_of(j)] / largest[group_of(j)];
      }
    }
    return evidence;
  }

  Marginals marginals_;
  GraphColumns columns_;
  std::vector<std::int8_t> long_tails_;  // the sign of each column's skew
  std::vector<float> centres_;
  std::vector<float> spreads_;
};

StagePtr fit(const Training& training, const Params& params, const Context& ctx) {
  return std::make_shared<GraphEvidence>(training, params, ctx);
}

StagePtr load(const Reader& in, const Params& /*params*/, std::size_t inputs) {
  return std::make_shared<GraphEvidence>(in, inputs);
}

Cost cost(Shape shape, const Params& params) {
  Cost total = Marginals::cost(shape, params);
  total.fit += std::min<double>(shape.rows, params[Marginals::kMaxRows]) * total.per_row;
  return total;
}

}  // namespace

Method graph_evidence() {
  return {
      .name = "graph_evidence",
      .summary = "Weighs a node's links, its attributes and how it differs from its neighbours as separate witnesses.",
      .graph_only = true,
      .params = {Marginals::kMaxRows},
      .format = 2,
      .cost = cost,
      .fit = fit,
      .load = load};
}

}  // namespace andon::methods::graph_evidence
