#pragma once

#include <fmt/core.h>
#include <zlib.h>

#include <cmath>
#include <string>
#include <vector>

#include "data/reader.hpp"
#include "data/time.hpp"
#include "support/support.hpp"

namespace andon::testing {

inline constexpr double kMarch13 = 1710309600;  // 2024-03-13 06:00:00

inline std::string at(double seconds) { return format_time(kMarch13 + seconds, Clock::calendar); }

/// `header`, then `line(i)` for i from 0.
template <class Line>
std::string lines(const std::string& header, int count, Line line) {
  std::string text = header + "\n";
  for (int i = 0; i < count; ++i) text += line(i) + "\n";
  return text;
}

/// Varies from row to row, and neither counts nor rises.
inline double wobble(int row) { return 10.5 + row * 7 % 11; }

/// "time,a|2024-03-13 06:00:00,1.5|...", with _ for a gap and levels by name.
inline std::string shown(const Table& table) {
  std::string text = table.schema.time ? table.schema.time->name + "," : "";
  for (const ColumnSpec& column : table.schema.columns) text += column.name + ",";
  for (std::size_t row = 0; row < table.rows(); ++row) {
    text.back() = '|';
    if (table.schema.time) text += format_time(table.times.at(row), table.schema.time->clock) + ",";
    for (std::size_t i = 0; i < table.values.size(); ++i) {
      const double value = table.values[i].at(row);
      const ColumnSpec& spec = table.schema.columns[i];
      const bool level = spec.type == ColumnType::category;
      text += std::isnan(value) ? "_"
              : level           ? spec.levels.at(static_cast<std::size_t>(value))
                                : fmt::format("{}", value);
      text += ",";
    }
  }
  text.pop_back();
  return text;
}

class Reading : public ::testing::Test {
 protected:
  Dataset load(const std::string& bytes, const ReadOptions& options = {}) {
    warnings.clear();
    return read_table(folder.write("plant.csv", bytes), options, collecting(warnings));
  }
  Table read(const std::string& bytes, const ReadOptions& options = {}) { return load(bytes, options).table; }
  std::string refused(const std::string& bytes, const ReadOptions& options = {}) {
    return refusal([&] { read(bytes, options); });
  }

  Table stream(const std::string& bytes, const Schema& schema, const ReadOptions& options = {}) {
    warnings.clear();
    TableStream chunks(folder.write("later.csv", bytes), schema, options, collecting(warnings));
    Table all;
    for (chunk_count = 0; const auto chunk = chunks.next(); ++chunk_count) all.append(*chunk);
    return all;
  }

  std::string gzipped(const std::string& bytes) const {
    const std::string path = folder.path("packed");
    gzFile file = gzopen(path.c_str(), "wb");
    gzwrite(file, bytes.data(), static_cast<unsigned>(bytes.size()));
    gzclose(file);
    return contents(path);
  }

  std::string warned() const {
    std::string all;
    for (const std::string& warning : warnings) all += warning + "\n";
    return all;
  }

  TempFolder folder;
  std::vector<std::string> warnings;
  int chunk_count = 0;
};

/// Whether `text` holds all of `parts`.
inline ::testing::AssertionResult says(const std::string& text, std::initializer_list<std::string_view> parts) {
  for (const std::string_view part : parts) {
    if (text.find(part) == std::string::npos)
      return ::testing::AssertionFailure() << "no '" << part << "' in: " << text;
  }
  return ::testing::AssertionSuccess();
}

}  // namespace andon::testing
