// A plant file after reading: typed columns, with gaps as NaN. A series is a Table whose row order matters.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/archive.hpp"

namespace andon {

enum class ColumnType { number, category, time, id, counter, angle };

std::string_view name_of(ColumnType type);

/// A measured column: a number, a category, a counter, or an angle that goes all the way round.
struct ColumnSpec {
  std::string name;
  std::string unit;
  ColumnType type = ColumnType::number;
  std::vector<double> sentinels;    // numbers that stand for a missing reading; an infinity for "Over Range"
  std::vector<std::string> levels;  // a category's values, as first spelled
  double low = 0;                   // the range of the readings, against which later files' sentinels are judged
  double high = 0;
  bool holds = false;          // it often keeps its value, so a row or message that leaves it out means "unchanged"
  bool sparse = false;         // most rows have no reading of it, so a short export may lack it altogether
  std::size_t most_zeros = 0;  // where 0 is a sentinel of a series, a longer run of zeros is real
  double turn = 0;        // of an angle: a whole turn in its unit. One that stays in a part of the circle is a number,
  double seam = 0;        // and is read as lying from here to a turn above
  double usual_rise = 0;  // of a counter, from row to row; 0 in a model that did not record it
  bool resets = false;    // a counter that is set back to zero, as against one that only reads 0 by mistake
};

// Gaps with a meaning. They are NaNs that differ in their payload, so compare them with is_same_value().
/// The sensor said that its reading is beyond what it can measure.
inline constexpr double kOverRange = std::bit_cast<double>(std::uint64_t{0x7FF8'0001} << 32U);
inline constexpr double kUnderRange = std::bit_cast<double>(std::uint64_t{0x7FF8'0002} << 32U);
/// The row did not mention the column, as against giving a blank or bad reading. Only the readers see this one.
inline constexpr double kUnreported = std::bit_cast<double>(std::uint64_t{0x7FF8'0003} << 32U);

constexpr bool is_same_value(double a, double b) {
  return std::bit_cast<std::uint64_t>(a) == std::bit_cast<std::uint64_t>(b);
}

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
  std::string clock_name;                 // of a time of day beside the dates
  /// Where the file's times have offsets: some of its times in UTC, each with its offset in seconds.
  std::vector<std::pair<double, double>> offsets;
};

/// The columns of an export with one line per tag and time, or per feature and part. An empty name means none.
struct LongLayout {
  std::string tag;
  std::vector<std::string> owners;  // machines or sites, where several have the same tags
  std::vector<std::string> values;  // a line fills one of them
  std::string unit;
  std::string quality;
  double good_quality = 0;  // where the quality is a number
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
  std::optional<LongLayout> long_layout;
  bool has_cycles = false;  // so any id is that of a whole cycle, and only dates put the rows in order

  /// Whether a row follows from the one before, as far as the file shows: it has a time, and is of no part.
  bool is_timed_series() const { return time && !id && !has_cycles; }
  void save(Writer out) const;
  static Schema load(const Reader& in);
};

inline constexpr std::int8_t kUnlabelled = -1;

class Surroundings;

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
  /// Of a graph's nodes, once they have their features. A selection of rows keeps that of the whole graph.
  std::shared_ptr<const Surroundings> surroundings;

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
  /// Lines that the reader could not read whole, such as a last line that may be cut.
  std::size_t unread_rows = 0;
  /// Per schema column: each status word or sentinel read as a gap, and how often.
  std::vector<std::map<std::string, std::size_t>> gap_markers;
};

}  // namespace andon
