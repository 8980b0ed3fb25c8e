#pragma once

#include <array>
#include <span>
#include <vector>

#include "methods/method.hpp"
#include "methods/table/envelope.hpp"

namespace andon::methods {

/// Each column's healthy distribution, frozen at fit.
class Marginals {
 public:
  static constexpr Param<int> kMaxRows{"max_rows", 8192, 10, 1000000,
                                       "Healthy rows kept; a longer history is sampled."};

  /// The negative logarithms of the two tails' chances.
  struct Surprise {
    float low;
    float high;
    float excess;  // beyond the healthy range, where the tails go on as exponential ones
  };

  Marginals(const Training& training, const Params& params, const Context& ctx);
  Marginals(const Reader& in, std::size_t cols);
  void save(Writer& out) const;
  static Cost cost(Shape shape, const Params& params);

  std::span<const float> sorted(std::size_t column) const { return sorted_.row(column); }

  /// Scores a row as the sum of `term(column, surprise)` over its columns, and blames each by its term's square.
  template <class Term>
  Evidence sum_over_columns(MatrixView rows, const Context& ctx, Term term) const {
    Evidence evidence(rows.rows, rows.cols);
    parallel_blocks(ctx, rows.rows, 1024, [&](std::size_t begin, std::size_t end) {
      for (std::size_t j = 0; j < rows.cols; ++j) {
        for (std::size_t top = begin; top < end; top += kBatch) {
          const MatrixView batch = rows.slice(top, std::min(end, top + kBatch));
          const std::array<Surprise, kBatch> found = surprises(batch, j);
          for (std::size_t i = 0; i < batch.rows; ++i) {
            const float value = term(j, found[i]);
            evidence.score[top + i] += value;
            evidence.blame(top + i, j) = value * value;
          }
        }
      }
    });
    return evidence;
  }

 private:
  static constexpr std::size_t kBatch = 32;

  /// Of up to kBatch rows.
  std::array<Surprise, kBatch> surprises(MatrixView rows, std::size_t column) const;

  Matrix sorted_;  // one row per column
  Envelope envelope_;
  std::vector<float> surprise_;  // by the count of healthy rows in the tail
};

}  // namespace andon::methods
