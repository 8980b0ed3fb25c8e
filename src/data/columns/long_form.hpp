#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "data/columns/raw_table.hpp"

namespace andon::data {

/// The columns of an export with one line per tag and time.
struct LongForm {
  std::size_t tag = 0;
  std::optional<std::size_t> owner;  // a machine or site, where several have the same tags
  std::vector<std::size_t> values;   // a line fills one of them
  std::optional<std::size_t> unit;
  std::optional<std::size_t> quality;
  double good_quality = 0;  // where quality is a number
};

/// `known_tags` are a model's columns: a column that holds one of them needs no other evidence.
std::optional<LongForm> find_long_form(const RawTable& table, const std::vector<std::string>& known_tags);

}  // namespace andon::data
