#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace andon::data {

/// A whole row of a stream, or the reading of one tag.
struct StreamRow {
  std::uint64_t number = 0;  // among the stream's rows, from 1
  double time = NAN;
  std::string id;
  std::optional<std::size_t> tag;  // a column of the schema; there is then one value
  std::vector<double> values;      // as Table::values has them
};

}  // namespace andon::data
