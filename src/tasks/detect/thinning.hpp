// Choosing the rows of a long series that a chart draws, without losing a peak or a dip.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace andon::report {

/// Rows [begin, end), to be cut into at most `buckets` buckets.
struct Zone {
  std::size_t begin = 0;
  std::size_t end = 0;
  std::size_t buckets = 1;
};

/// The ascending ends of buckets that cover [0, rows). The finest zone over a row sets its bucket's size, and no
/// bucket crosses the edge of a zone.
std::vector<std::size_t> bucket_ends(std::size_t rows, std::span<const Zone> zones);

/// The ascending rows that hold each bucket's least and greatest value; one row where a bucket is all NaN. A bucket
/// of one or two rows is kept whole.
std::vector<std::size_t> extreme_rows(std::span<const double> values, std::span<const std::size_t> ends);

}  // namespace andon::report
