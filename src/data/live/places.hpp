#pragma once

#include <optional>
#include <string>
#include <vector>

#include "data/table.hpp"

namespace andon::data {

/// Where a stream's cells hold what a model reads, found by the names of a header or the keys of an object.
struct Places {
  using Place = std::optional<std::size_t>;

  Places() = default;
  Places(const std::vector<std::string>& names, const Schema& schema);

  std::size_t found() const;
  /// Whether a line holds one tag's reading.
  bool is_long() const { return tag && value && found() < columns.size(); }

  std::size_t width = 0;
  std::vector<Place> columns;  // by the schema's
  Place time;
  Place clock;  // beside a time that may be only a date
  Place id;
  Place tag;
  Place value;
  Place quality;
};

}  // namespace andon::data
