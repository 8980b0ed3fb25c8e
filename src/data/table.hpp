// A plant file after reading: typed columns, with gaps as NaN. A series is a Table whose row order matters.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/archive.hpp"

namespace andon {

enum class ColumnType { number, category, time, id, counter };

std::string_view name_of(ColumnType type);

/// A measured column: a number, a category or a counter.
struct ColumnSpec {
  std::string name;
  std::string unit;
  ColumnType type = ColumnType::number;
  std::vector<double> sentinels;    // numbers that stand for a missing reading
  std::vector<std::string> levels;  // a category's values, as first spelled
  double low = 0;                   // the range of the readings, against which later files' sentinels are judged
  double high = 0;
};

enum class Clock {
  calendar,     // seconds since 1970: UTC where the file gives offsets, else its wall clock
  elapsed,      // plain numbers, in the file's own unit
  time_of_day,  // seconds since the first row's midnight, in a file without dates
};

/// How a date such as 01/02/03 is meant.
enum class DateOrder { day_first, month_first, year_first };

struct TimeSpec {
  std::string name;
  Clock clock = Clock::calendar;
  std::optional<DateOrder> date_order;    // where the file showed one
  std::optional<double> pivot_tolerance;  // of a long export: see data/pivot.hpp
};

/// A column that is read past, such as free text or a second id.
struct UnusedColumn {
  std::string name;
  ColumnType type = ColumnType::id;
  std::string reason;
};

/// What a model remembers about its input, so that later files are read alike.
struct Schema {
  std::vector<ColumnSpec> columns;
  std::optional<TimeSpec> time;
  std::optional<std::string> id;
  std::vector<UnusedColumn> unused;
  std::vector<std::string> ignored;  // by the user, the label included; later files may have them or not

  void save(Writer out) const;
  static Schema load(const Reader& in);
};

inline constexpr std::int8_t kUnlabelled = -1;

struct Table {
  /// A category's levels are those of the schema it was read with, followed by any new ones.
  Schema schema;
  /// One vector per schema column. NaN is a gap, all else is finite; a category holds an index into its levels.
  std::vector<std::vector<double>> values;
  /// Each row's place among the file's data rows, from 1. Ascending unless the rows were put in time order.
  std::vector<std::uint64_t> row_numbers;
  std::vector<double> times;        // empty without a time column
  std::vector<std::string> ids;     // empty without an id column
  std::vector<std::int8_t> labels;  // 1 faulty, 0 healthy or kUnlabelled; empty without a label column
  /// The cells of each of ReadOptions::targets, numbers in their shortest form; none where the file lacks it.
  std::vector<std::vector<std::string>> targets;

  std::size_t rows() const { return row_numbers.size(); }
  /// The row's own id, else its number.
  std::string id(std::size_t row) const;
  Table slice(std::size_t begin, std::size_t end) const;
  Table select(std::span<const std::size_t> rows) const;
  /// `later` comes from the same stream.
  void append(const Table& later);
};

/// What reading found, for the audit trail and the quality grades.
struct Source {
  std::string name;    // as the user gave it
  std::string format;  // in words: "CSV, semicolons, decimal comma, gzipped"
  std::string sha256;  // of the bytes as stored
  std::size_t rows = 0;
  /// Lines that the reader had to leave out, such as a cut last line. They are not among `rows`.
  std::size_t unread_rows = 0;
  /// Per schema column: each status word or sentinel read as a gap, and how often.
  std::vector<std::map<std::string, std::size_t>> gap_markers;
};

}  // namespace andon
