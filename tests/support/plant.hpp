// Small generated plant data with known answers.
#pragma once

#include <fmt/core.h>

#include <cmath>
#include <numbers>
#include <numeric>
#include <string>
#include <vector>

#include "data/table.hpp"
#include "numeric/samples.hpp"

namespace andon::testing {

inline std::vector<std::size_t> first_rows(std::size_t count) {
  std::vector<std::size_t> rows(count);
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

inline void add_column(Table& table, ColumnSpec spec, std::vector<double> values) {
  table.row_numbers.resize(values.size());
  std::iota(table.row_numbers.begin(), table.row_numbers.end(), 1);
  table.schema.columns.push_back(std::move(spec));
  table.values.push_back(std::move(values));
}

/// Independent unit noise in columns c0, c1, ...
inline Table noise(std::size_t rows, std::size_t columns, std::uint64_t seed) {
  Random random(seed);
  Table table;
  for (std::size_t c = 0; c < columns; ++c) {
    std::vector<double> values(rows);
    for (double& value : values) value = normal(random);
    add_column(table, {.name = fmt::format("c{}", c)}, std::move(values));
  }
  return table;
}

inline void add_times(Table& table, double step = 60) {
  table.schema.time = TimeSpec{"time", Clock::elapsed};
  for (std::size_t row = 0; row < table.rows(); ++row) table.times.push_back(step * static_cast<double>(row));
}

inline void shift(Table& table, std::size_t column, std::size_t begin, std::size_t end, double amount) {
  for (std::size_t row = begin; row < end; ++row) table.values[column][row] += amount;
}

/// Of a table of numbers.
inline std::string to_csv(const Table& table) {
  std::string text;
  for (const ColumnSpec& column : table.schema.columns) text += column.name + ",";
  text.back() = '\n';
  for (std::size_t row = 0; row < table.rows(); ++row) {
    for (const std::vector<double>& column : table.values) text += fmt::format("{:.6f},", column[row]);
    text.back() = '\n';
  }
  return text;
}

}  // namespace andon::testing
