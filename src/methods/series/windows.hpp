// What the detectors that look at trailing windows share.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "methods/stage.hpp"
#include "numeric/random.hpp"

namespace andon::methods {

/// The first rows of at most `most` windows that span no break, in random order.
inline std::vector<std::size_t> sampled_windows(const Training& training, std::size_t length, std::size_t most,
                                                std::uint64_t seed) {
  std::vector<std::size_t> firsts;
  for (std::size_t s = 0; s < training.starts.size(); ++s) {
    const std::size_t end = training.end_of(s, training.rows.rows());
    for (std::size_t first = training.starts[s]; first + length <= end; ++first) firsts.push_back(first);
  }
  std::vector<std::size_t> kept = Random(seed).sample(firsts.size(), most);
  for (std::size_t& index : kept) index = firsts[index];
  return kept;
}

/// One column, whose windows are then contiguous.
inline Matrix sensor_of(MatrixView rows, std::size_t column) {
  return Matrix(MatrixView{rows.data + column, rows.rows, 1, rows.stride});
}

/// How many of the next `rows` end a window that is not yet full.
inline std::size_t rows_before_full(std::size_t length, const State& state, std::size_t rows) {
  return std::min(rows, length - 1 - std::min(length - 1, state.seen));
}

}  // namespace andon::methods
