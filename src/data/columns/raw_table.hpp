// Rows after parsing and before typing. Every cell is one double, so that a column can turn out to be anything.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "data/cells/number.hpp"
#include "data/layout/records.hpp"
#include "data/limits.hpp"

namespace andon::data {

/// The distinct words of a column. A cell that holds one is a NaN whose payload is the word's index plus one.
class Words {
 public:
  static constexpr double kBlank = std::bit_cast<double>(std::uint64_t{0x7FF8} << 48U);
  /// Later words all read as kOther.
  static constexpr std::size_t kMost = kMaxColumns + 1;
  static constexpr std::string_view kOther = "(other)";

  static std::optional<std::size_t> index_in(double cell) {
    const auto payload = static_cast<std::uint32_t>(std::bit_cast<std::uint64_t>(cell));
    return std::isnan(cell) && payload != 0 ? std::optional<std::size_t>(payload - 1) : std::nullopt;
  }

  double cell_for(std::string_view word);
  /// A word as written, a number in its shortest form, or nothing.
  std::string text_of(double cell) const;
  const std::vector<std::string>& list() const { return list_; }
  bool overflowed() const { return list_.size() > kMost; }

 private:
  struct Hash {
    using is_transparent = void;
    std::size_t operator()(std::string_view text) const { return std::hash<std::string_view>{}(text); }
  };

  std::vector<std::string> list_;
  std::unordered_map<std::string, std::uint32_t, Hash, std::equal_to<>> indices_;
};

struct RawColumn : Heading {
  std::vector<double> cells;  // numbers, words and blanks
  Words words;
  std::vector<std::string> texts;  // as written, only for a column that may be the id
  std::vector<double> cell_units;  // as cells of `unit_words`, up to the last cell that has a unit of its own
  Words unit_words;
  Decimal decimal = Decimal::point;

  std::string_view unit_at(std::size_t row) const {
    const auto index = row < cell_units.size() ? Words::index_in(cell_units[row]) : std::nullopt;
    return index ? unit_words.list()[*index] : unit;
  }
};

struct RawTable {
  std::vector<RawColumn> columns;
  std::vector<std::uint64_t> row_numbers;
  std::vector<std::size_t> lines;  // on which the rows end; only of a stream
  std::vector<double> times;
  std::vector<std::string> ids;
  std::vector<std::int8_t> labels;

  std::size_t rows() const { return row_numbers.size(); }
  /// Keeps the columns and their words.
  void clear_rows();
  std::size_t line_of(std::size_t row) const { return lines.empty() ? 0 : lines[row]; }
  /// Of a file, once its units are converted.
  void reorder(std::span<const std::size_t> order);
};

template <class T>
void permute(std::vector<T>& items, std::span<const std::size_t> order) {
  if (items.empty()) return;
  std::vector<T> ordered;
  ordered.reserve(order.size());
  for (const std::size_t row : order) ordered.push_back(std::move(items[row]));
  items = std::move(ordered);
}

}  // namespace andon::data
