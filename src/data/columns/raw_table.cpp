#include "data/columns/raw_table.hpp"

#include <fmt/core.h>

namespace andon::data {

double Words::cell_for(std::string_view word) {
  auto found = indices_.find(word);
  if (found == indices_.end() && list_.size() >= kMost) {
    list_.resize(kMost + 1, std::string(kOther));
    return std::bit_cast<double>(std::bit_cast<std::uint64_t>(kBlank) | (kMost + 1));
  }
  if (found == indices_.end()) {
    list_.emplace_back(word);
    found = indices_.emplace(word, static_cast<std::uint32_t>(list_.size())).first;
  }
  return std::bit_cast<double>(std::bit_cast<std::uint64_t>(kBlank) | found->second);
}

std::string Words::text_of(double cell) const {
  if (!std::isnan(cell)) return fmt::format("{}", cell);
  const auto index = index_in(cell);
  return index ? list_[*index] : "";
}

void RawTable::clear_rows() {
  for (RawColumn& column : columns) {
    column.cells.clear();
    column.texts.clear();
    column.cell_units.clear();
  }
  row_numbers.clear();
  lines.clear();
  times.clear();
  ids.clear();
  labels.clear();
}

void RawTable::reorder(std::span<const std::size_t> order) {
  for (RawColumn& column : columns) {
    permute(column.cells, order);
    permute(column.texts, order);
  }
  permute(row_numbers, order);
  permute(times, order);
  permute(ids, order);
  permute(labels, order);
}

}  // namespace andon::data
