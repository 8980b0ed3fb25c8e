#pragma once

#include <array>
#include <functional>
#include <span>
#include <vector>

#include "methods/method.hpp"
#include "methods/table/envelope.hpp"
#include "numeric/rank_index.hpp"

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

  std::span<const float> sorted(std::size_t column) const { return columns_[column].sorted(); }

  /// Scores a row as the sum of `term(column, surprise)` over its columns, and blames each by its term's square.
  template <class Term>
  Evidence sum_over_columns(MatrixView rows, const Context& ctx, Term term) const {
    return sum_of_terms(rows, ctx, [&](std::size_t column, std::span<float> values) {
      const std::array<Surprise, kBatch> found = surprises(column, values);
      for (std::size_t i = 0; i < values.size(); ++i) values[i] = term(column, found[i]);
    });
  }

 private:
  static constexpr std::size_t kBatch = 64;

  /// `replace` turns up to kBatch of a column's values into their terms.
  static Evidence sum_of_terms(MatrixView rows, const Context& ctx,
                               const std::function<void(std::size_t column, std::span<float> values)>& replace);
  std::array<Surprise, kBatch> surprises(std::size_t column, std::span<const float> values) const;

  std::vector<RankIndex> columns_;
  Envelope envelope_;
  std::vector<float> surprise_;  // by the count of healthy rows in the tail
};

}  // namespace andon::methods
