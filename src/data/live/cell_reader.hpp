#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "data/cells/number.hpp"
#include "data/table.hpp"

namespace andon::data {

/// Reads single cells as a model's columns, without the sample that a file offers.
class CellReader {
 public:
  explicit CellReader(Schema schema);

  /// With the levels that have come since.
  const Schema& schema() const { return schema_; }
  /// NaN for a gap. `typed` cells come from a program, and so have a decimal point.
  double read(std::size_t column, std::string_view cell, bool typed);
  double read(std::size_t column, double number);

 private:
  double read_number(std::size_t column, std::string_view cell, bool typed);
  double read_level(std::size_t column, std::string_view cell);

  Schema schema_;
  std::vector<Decimal> decimals_;  // by column, as its cells last showed it
  std::vector<std::map<std::string, std::size_t>> levels_;
  std::vector<std::size_t> most_levels_;
};

}  // namespace andon::data
