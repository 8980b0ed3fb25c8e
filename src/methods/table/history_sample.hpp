#pragma once

#include <algorithm>

#include "methods/method.hpp"
#include "numeric/random.hpp"

namespace andon::methods {

/// For a detector whose work grows with the rows that it keeps.
inline constexpr Param<int> kHistoryRows{"max_rows", 12000, 10, 1000000,
                                         "Healthy rows kept; a longer history is sampled."};

/// At most kHistoryRows rows in random order, and fewer where the `copies` that the caller indexes would pass 1 GB.
inline Matrix history_sample(const Training& training, const Params& params, const Context& ctx,
                             std::size_t copies = 1) {
  constexpr std::size_t kMostCells = 90'000'000;  // an index holds each cell three times
  const std::size_t most = std::min<std::size_t>(params[kHistoryRows], kMostCells / (copies * training.rows.cols()));
  return select_rows(training.rows, Random(ctx.seed).sample(training.rows.rows(), most));
}

inline double history_size(Shape shape, const Params& params) {
  return std::min<double>(shape.rows, params[kHistoryRows]);
}

}  // namespace andon::methods
