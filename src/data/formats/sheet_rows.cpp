// The rows of a workbook's first table. Dates become ISO text and booleans true or false, as a CSV file has them.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <utility>

#include "core/text.hpp"
#include "data/cells/number.hpp"
#include "data/cells/stamp.hpp"
#include "data/cells/words.hpp"
#include "data/formats/rows.hpp"
#include "data/formats/workbook.hpp"
#include "data/limits.hpp"
#include "data/time.hpp"

namespace andon::data {
namespace {

class SheetReader final : XmlHandler {
 public:
  SheetReader(const Workbook& book, const Workbook::Sheet& sheet)
      : book_(book), part_(book.archive, sheet.part, kMaxSheetBytes, *this) {}

  bool next(Row& row) {
    while (ready_.empty() && part_.advance()) {
    }
    if (ready_.empty()) return false;
    shown_ = std::move(ready_.front());
    ready_.pop_front();
    row.line = shown_.line;
    row.cells.clear();
    for (const Cell& cell : shown_.cells) {
      row.cells.resize(std::max(row.cells.size(), cell.column + 1));
      row.cells[cell.column] = trim(cell.shared == SIZE_MAX ? cell.text : book_.shared_text(cell.shared));
      if (row.cells[cell.column].size() > kMaxCellBytes) refuse_long_cell(book_.archive.file(), row.line);
    }
    return true;
  }

  double fraction_read() const { return part_.fraction_read(); }
  std::size_t uncalculated() const { return uncalculated_; }

 private:
  struct Cell {
    std::size_t column = 0;
    std::string text;
    std::size_t shared = SIZE_MAX;
  };
  struct SheetRow {
    std::size_t line = 0;
    std::vector<Cell> cells;  // only those that hold something
  };

  void open(std::string_view name, Attributes attributes) override {
    phonetic_ |= name == "rPh";
    in_text_ = name == "v" || (name == "t" && !phonetic_);
    has_formula_ |= name == "f";
    if (name == "row") {
      const std::size_t number = index_from(attributes["r"]);
      line_ = number == SIZE_MAX ? line_ + 1 : number;
      next_column_ = 0;
    } else if (name == "c") {
      open_cell(attributes);
    }
  }

  void open_cell(Attributes attributes) {
    std::size_t column = 0;
    for (const char c : attributes["r"].substr(0, 4)) {
      if (is_letter(c)) column = column * 26 + (static_cast<std::size_t>(c) & 31U);
    }
    cell_ = {.column = column > 0 ? column - 1 : next_column_};
    next_column_ = cell_.column + 1;
    if (next_column_ > kMaxColumns || cells_.size() > kMaxColumns) refuse_columns(book_.archive.file(), line_);
    type_ = attributes["t"];
    const std::size_t style = attributes["s"].empty() ? 0 : index_from(attributes["s"]);
    shows_time_ = style < book_.style_shows_time.size() && book_.style_shows_time[style];
    has_formula_ = false;
  }

  void text(std::string_view piece) override {
    if (in_text_) cell_.text += piece;
    if (cell_.text.size() > kMaxCellBytes) refuse_long_cell(book_.archive.file(), line_);
  }

  void close(std::string_view name) override {
    in_text_ = false;
    phonetic_ &= name != "rPh";
    if (name == "c") close_cell();
    if (name == "row" && !cells_.empty()) ready_.push_back({line_, std::exchange(cells_, {})});
  }

  void close_cell() {
    uncalculated_ += has_formula_ && cell_.text.empty() && type_ != "str" ? 1 : 0;
    if (trim(cell_.text).empty()) return;
    if (type_ == "s") {
      cell_.shared = index_from(trim(cell_.text));
      if (trim(book_.shared_text(cell_.shared)).empty()) return;
    } else if (type_ == "b") {
      cell_.text = cell_.text == "0" || cell_.text == "false" ? "false" : "true";
    } else if (shows_time_ && (type_.empty() || type_ == "n")) {
      constexpr double kDaysTo1904 = 1462;
      const double days = plain_number(cell_.text, Decimal::point);
      if (days >= 0 && days < 1) cell_.text = format_time(from_spreadsheet_days(days), Clock::time_of_day);
      if (days >= 1 && days < 1e6) {
        cell_.text = format_time(from_spreadsheet_days(days + (book_.from_1904 ? kDaysTo1904 : 0)), Clock::calendar);
      }
    }
    cells_.push_back(std::exchange(cell_, {}));
  }

  const Workbook& book_;
  XmlPart part_;
  std::deque<SheetRow> ready_;
  SheetRow shown_;
  std::vector<Cell> cells_;
  Cell cell_;
  std::string type_;
  std::size_t line_ = 0;
  std::size_t next_column_ = 0;
  std::size_t uncalculated_ = 0;
  bool shows_time_ = false;
  bool has_formula_ = false;
  bool in_text_ = false;
  bool phonetic_ = false;
};

/// Among its first rows, and up to `enough`.
std::size_t rows_with_numbers(const Workbook& book, const Workbook::Sheet& sheet, std::size_t enough) {
  constexpr std::size_t kRowsTried = 200;
  SheetReader reader(book, sheet);
  Row row;
  std::size_t count = 0;
  for (std::size_t tried = 0; tried < kRowsTried && count < enough && reader.next(row); ++tried) {
    count += std::ranges::any_of(row.cells, [](auto cell) { return parse_number(cell, Decimal::either).has_value(); })
                 ? 1
                 : 0;
  }
  return count;
}

/// The first that has more rows of numbers than a cover sheet would, or else the most.
const Workbook::Sheet& choose_sheet(const Workbook& book, const Context& ctx) {
  constexpr std::size_t kTableRows = 10;
  constexpr std::size_t kSheetsTried = 100;
  const Workbook::Sheet* best = &book.sheets.front();
  std::size_t most = 0;
  for (std::size_t i = 0; i < std::min(book.sheets.size(), kSheetsTried) && most < kTableRows; ++i) {
    ctx.throw_if_cancelled();
    const std::size_t rows = book.sheets[i].hidden ? 0 : rows_with_numbers(book, book.sheets[i], kTableRows);
    if (rows > most) best = &book.sheets[i];
    most = std::max(most, rows);
  }
  std::vector<std::string> others;
  for (const Workbook::Sheet& sheet : book.sheets) {
    if (&sheet != best && !sheet.hidden) others.push_back(sheet.name);
  }
  if (!others.empty()) {
    book.archive.file().warn(ctx, fmt::format("only the sheet '{}' is read, not {}", best->name, quoted_list(others)));
  }
  return *best;
}

class SheetRows final : public RowSource {
 public:
  SheetRows(const InputFile& file, const Context& ctx)
      : ctx_(ctx), book_(file, ctx), sheet_(choose_sheet(book_, ctx)), reader_(book_, sheet_) {}

  bool next(Row& row) override {
    if (reader_.next(row)) return true;
    if (!std::exchange(ended_, true) && reader_.uncalculated() > 0) {
      book_.archive.file().warn(
          ctx_, fmt::format("no result is saved for {}, read as blank; recalculate and save the workbook",
                            counted(reader_.uncalculated(), "formula")));
    }
    return false;
  }

  Format format() const override {
    return {
        .name = fmt::format("Excel workbook, sheet '{}'", sheet_.name), .omits_blanks = true, .typed_numbers = true};
  }
  double fraction_read() const override { return reader_.fraction_read(); }

 private:
  const Context& ctx_;
  Workbook book_;
  const Workbook::Sheet& sheet_;
  SheetReader reader_;
  bool ended_ = false;
};

}  // namespace

std::unique_ptr<RowSource> open_workbook(const InputFile& file, const Context& ctx) {
  return std::make_unique<SheetRows>(file, ctx);
}

}  // namespace andon::data
