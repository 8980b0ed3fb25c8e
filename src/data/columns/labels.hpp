#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "data/formats/input_file.hpp"

namespace andon::data {

bool is_blank_label(std::string_view cell);

/// Nothing where that is unclear, as it is for 'B', or for 'yes' in a column named 'pass'.
std::optional<bool> means_faulty(std::string_view cell, std::string_view column);

/// Reads the cells of a label column as Table::labels holds them.
class LabelReader {
 public:
  LabelReader(const InputFile& file, std::string column) : file_(file), column_(std::move(column)) {}

  std::int8_t read(std::string_view cell);
  /// Refuses values whose meaning is unclear. Some are so only `at_end`, such as 1 and 2 with no 0.
  void check(bool at_end) const;

 private:
  [[noreturn]] void refuse(const std::string& cause) const;

  const InputFile& file_;
  std::string column_;
  std::string unclear_;
  std::map<std::string, std::int8_t, std::less<>> seen_;
};

}  // namespace andon::data
