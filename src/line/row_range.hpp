#pragma once

#include "line/history.hpp"

namespace andon::line {

/// Both ends are included: times or, without a time column, row numbers. An empty end is open.
struct Range {
  std::string from;
  std::string to;

  /// Reads FROM..TO. Throws ErrorCode::bad_usage.
  static Range parse(const std::string& text);
};

/// Gives the range's rows as [begin, end). Throws ErrorCode::bad_usage if it has none.
std::pair<std::size_t, std::size_t> rows_in(const KeptRows& kept, const Range& range);

}  // namespace andon::line
