// Every format as rows of text cells, before anything is known about headers or types.
#pragma once

#include <cmath>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/formats/input_file.hpp"
#include "data/formats/known_names.hpp"

namespace andon::data {

/// What JSON gives for an empty value, since there a blank cell is one that the object does not mention.
inline constexpr std::string_view kNullCell = "null";
/// What a workbook gives for a formula without a stored result.
inline constexpr std::string_view kUncalculatedCell = "#UNCALCULATED";

struct Row {
  std::vector<std::string_view> cells;  // trimmed; valid until the source's next row
  std::size_t line = 0;                 // its first
  std::size_t last_line = 0;            // where quotes hold line breaks; else 0
  bool unterminated = false;            // the file ended without a line end
  const double* numbers = nullptr;      // if any, one per cell: see RowSource::spare_text

  /// NaN unless the source gave the cell as a number, and not as text.
  double number(std::size_t column) const { return numbers == nullptr ? NAN : numbers[column]; }
};

struct StoredRow {
  explicit StoredRow(const Row& row)
      : cells(row.cells.begin(), row.cells.end()),
        line(row.line),
        last_line(row.last_line),
        unterminated(row.unterminated) {}

  /// Blank past the end.
  std::string_view cell(std::size_t column) const { return column < cells.size() ? cells[column] : std::string_view(); }
  void show(Row& row) const {
    row.cells.assign(cells.begin(), cells.end());
    row.line = line;
    row.last_line = last_line;
    row.unterminated = unterminated;
    row.numbers = nullptr;
  }

  std::vector<std::string> cells;
  std::size_t line;
  std::size_t last_line;
  bool unterminated;
};

struct Format {
  std::string name;  // "CSV, semicolons"
  bool gzipped = false;
  char separator = 0;
  bool names_first = false;        // the first row is the header, whatever it looks like
  bool omits_blanks = false;       // a short row is not a damaged one
  bool omits_columns = false;      // a blank cell is one that the row does not mention
  bool typed_numbers = false;      // 1.234 has a decimal point
  std::vector<std::string> units;  // of the columns, where the names come first
};

class RowSource {
 public:
  virtual ~RowSource() = default;
  /// Skips rows that hold nothing. False at the end.
  virtual bool next(Row& row) = 0;
  virtual Format format() const = 0;
  virtual double fraction_read() const = 0;
  /// At the end: the rows that it has left out itself, although they may have held true readings.
  virtual std::size_t unread_rows() const { return 0; }
  /// From now on, a source that holds these columns as numbers, or that one as seconds since 1970, need not spell them.
  virtual void spare_text(std::span<const std::size_t> /*measured*/, std::optional<std::size_t> /*time*/) {}
};

/// Rows that are not in a file of their own. Any number of threads may read them at once.
class RowStore {
 public:
  virtual ~RowStore() = default;
  /// The store outlives the source.
  virtual std::unique_ptr<RowSource> open() const = 0;
  virtual std::string sha256() const = 0;
};

/// Tells the format from the content.
std::unique_ptr<RowSource> open_rows(const InputFile& file, const std::string& encoding, const KnownNames& known,
                                     const Context& ctx);

std::unique_ptr<RowSource> open_delimited(const InputFile& file, const std::string& encoding, const KnownNames& known);
std::unique_ptr<RowSource> open_json_lines(const InputFile& file, const std::string& encoding, const Context& ctx);
std::unique_ptr<RowSource> open_workbook(const InputFile& file, const Context& ctx);

struct Refusal {
  std::string cause;
  std::string remedy;
};

Refusal too_many_columns();
Refusal too_long_cell();
Refusal too_long_line();
[[noreturn]] void refuse_columns(const InputFile& file, std::size_t line);
[[noreturn]] void refuse_long_cell(const InputFile& file, std::size_t line);

}  // namespace andon::data
