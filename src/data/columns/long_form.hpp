#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "data/columns/raw_table.hpp"
#include "data/table.hpp"

namespace andon::data {

/// A LongLayout by the places of its columns. Where the table has ids, its lines are grouped by them and not by time.
struct LongForm {
  std::size_t tag = 0;
  std::vector<std::size_t> owners;
  std::vector<std::size_t> values;
  std::optional<std::size_t> unit;
  std::optional<std::size_t> quality;
  double good_quality = 0;
  std::optional<std::size_t> item;  // a column of parts, with which as its id the file is to be read again

  LongLayout layout_in(const RawTable& table) const;
};

/// Tells a long export by its structure; the headings only break ties. `model` may be null. Otherwise the table is
/// known to lack the model's columns, so that little evidence is needed.
std::optional<LongForm> find_long_form(const RawTable& table, const Schema* model);

}  // namespace andon::data
