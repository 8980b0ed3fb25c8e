// The rows of a workbook's first table, which may go on over further sheets. Dates become ISO text, durations seconds
// and booleans true or false, as a CSV file has them.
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
  /// With `zero_is_placeholder`, a formula's stored 0 is no result.
  SheetReader(const Workbook& book, const Workbook::Sheet& sheet, bool zero_is_placeholder = false)
      : book_(book),
        part_(book.archive, sheet.part, kMaxSheetBytes, *this),
        zero_is_placeholder_(zero_is_placeholder) {}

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
  /// Whether a formula so far had a result other than 0.
  bool has_results() const { return has_results_; }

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
    style_ = style < book_.styles.size() ? book_.styles[style] : CellStyle::number;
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
    const bool uncalculated =
        has_formula_ && (cell_.text.empty() ? type_ != "str" : zero_is_placeholder_ && cell_.text == "0");
    has_results_ |= has_formula_ && !cell_.text.empty() && cell_.text != "0";
    if (!uncalculated && trim(cell_.text).empty()) return;
    if (uncalculated) {
      cell_.text = kUncalculatedCell;
    } else if (type_ == "s") {
      cell_.shared = index_from(trim(cell_.text));
      if (trim(book_.shared_text(cell_.shared)).empty()) return;
    } else if (type_ == "b") {
      cell_.text = cell_.text == "0" || cell_.text == "false" ? "false" : "true";
    } else if (style_ != CellStyle::number && (type_.empty() || type_ == "n")) {
      spell_days(plain_number(cell_.text, Decimal::point));
    }
    cells_.push_back(std::exchange(cell_, {}));
  }

  void spell_days(double days) {
    constexpr double kDaysTo1904 = 1462;
    constexpr double kLongestDuration = 366;  // days; no plant's dates lie in 1900
    if (!(std::abs(days) < 1e6)) return;
    if (style_ == CellStyle::time && days >= 0 && days < 1) {
      cell_.text = format_time(from_spreadsheet_days(days), Clock::time_of_day);
    } else if (style_ == CellStyle::duration && days < 10'000) {
      cell_.text = fmt::format("{}", std::round(days * kSecondsPerDay * 1e3) / 1e3);
    } else if (days < kLongestDuration) {
      cell_.text = fmt::format("{}:{}", std::floor(days * 24),
                               format_time(from_spreadsheet_days(days), Clock::time_of_day).substr(3));
    } else {
      cell_.text = format_time(from_spreadsheet_days(days + (book_.from_1904 ? kDaysTo1904 : 0)), Clock::calendar);
    }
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
  bool zero_is_placeholder_;
  bool has_results_ = false;
  CellStyle style_ = CellStyle::number;
  bool has_formula_ = false;
  bool in_text_ = false;
  bool phonetic_ = false;
};

/// What a sheet's first rows show.
struct SheetSample {
  static constexpr std::size_t kTableRows = 10;  // more rows of numbers than a cover sheet has

  SheetSample(const Workbook& book, const Workbook::Sheet& sampled) : sheet(&sampled) {
    constexpr std::size_t kRowsTried = 200;
    SheetReader reader(book, sampled);
    Row row;
    std::size_t fullest = 0;
    for (std::size_t tried = 0; tried < kRowsTried && reader.next(row); ++tried) {
      const auto is_number = [](auto cell) { return parse_number(cell, Decimal::either).has_value(); };
      const std::size_t filled = row.cells.size() - std::ranges::count(row.cells, std::string_view());
      if (std::ranges::any_of(row.cells, is_number)) {
        ++rows_with_numbers;
      } else if (filled > fullest) {
        fullest = filled;
        header.assign(row.cells.begin(), row.cells.end());
        header_line = row.line;
      }
    }
    zero_is_placeholder = book.awaits_calculation && !reader.has_results();
  }

  const Workbook::Sheet* sheet;
  std::size_t rows_with_numbers = 0;
  std::vector<std::string> header;  // the fullest row of words
  std::size_t header_line = 0;
  bool zero_is_placeholder = false;
};

/// The first sheet that holds a table, or else the most numbers; and with it the others that have the same header.
std::vector<SheetSample> choose_sheets(const Workbook& book, const Context& ctx) {
  constexpr std::size_t kSheetsTried = 1000;
  std::vector<SheetSample> samples;
  for (const Workbook::Sheet& sheet : book.sheets) {
    ctx.throw_if_cancelled();
    if (!sheet.hidden && samples.size() < kSheetsTried) samples.emplace_back(book, sheet);
  }
  if (samples.empty()) return {{book, book.sheets.front()}};
  const SheetSample best = *std::ranges::max_element(samples, {}, [](const SheetSample& sample) {
    return std::min(sample.rows_with_numbers, SheetSample::kTableRows);
  });
  std::vector<std::string> others;
  std::erase_if(samples, [&](const SheetSample& sample) {
    const bool continues = sample.sheet == best.sheet || (!best.header.empty() && sample.header == best.header);
    if (!continues) others.push_back(sample.sheet->name);
    return !continues;
  });
  if (!others.empty()) {
    book.archive.file().warn(
        ctx, fmt::format("the table of the sheet '{}' is read, and not {}", best.sheet->name, quoted_list(others)));
  }
  return samples;
}

class SheetRows final : public RowSource {
 public:
  SheetRows(const InputFile& file, const Context& ctx) : book_(file, ctx), sheets_(choose_sheets(book_, ctx)) {}

  bool next(Row& row) override {
    for (; current_ < sheets_.size(); ++current_, reader_.reset()) {
      const SheetSample& sample = sheets_[current_];
      if (!reader_) reader_.emplace(book_, *sample.sheet, sample.zero_is_placeholder);
      while (reader_->next(row)) {
        if (current_ == 0 || row.line >= sample.header_line) return true;
      }
    }
    return false;
  }

  Format format() const override {
    std::vector<std::string> names(sheets_.size());
    std::ranges::transform(sheets_, names.begin(), [](const SheetSample& sample) { return sample.sheet->name; });
    return {.name = fmt::format("Excel workbook, {} {}", names.size() == 1 ? "sheet" : "sheets", quoted_list(names)),
            .omits_blanks = true,
            .typed_numbers = true};
  }

  double fraction_read() const override {
    return (static_cast<double>(current_) + (reader_ ? reader_->fraction_read() : 0)) /
           static_cast<double>(sheets_.size());
  }

 private:
  Workbook book_;
  std::vector<SheetSample> sheets_;
  std::size_t current_ = 0;
  std::optional<SheetReader> reader_;
};

}  // namespace

std::unique_ptr<RowSource> open_workbook(const InputFile& file, const Context& ctx) {
  return std::make_unique<SheetRows>(file, ctx);
}

}  // namespace andon::data
