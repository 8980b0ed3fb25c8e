#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "data/formats/rows.hpp"

namespace andon::data {

inline constexpr std::string_view kOneObjectALine = "Write one whole object to a line, as `jq -c` does";

/// Flattens JSON objects into cells: {"a": {"b": [5]}} fills the column a.b.0. Any object may bring new columns.
class Flattener {
 public:
  const std::vector<std::string>& names() const { return names_; }
  /// Of the last object; blank where it had no such key, and kNullCell for an empty value.
  const std::vector<std::string>& cells() const { return cells_; }

  /// Why the object could not be read, if so.
  std::optional<Refusal> parse(std::string_view text);

 private:
  class Visitor;

  std::vector<std::string> names_;
  std::unordered_map<std::string, std::size_t> columns_;
  std::vector<std::string> cells_;
  std::vector<std::size_t> filled_;
};

}  // namespace andon::data
