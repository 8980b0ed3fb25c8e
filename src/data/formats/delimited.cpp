// Text with separators.
#include <algorithm>
#include <array>
#include <deque>
#include <utility>

#include "data/cells/number.hpp"
#include "data/cells/stamp.hpp"
#include "data/formats/line_reader.hpp"
#include "data/formats/rows.hpp"
#include "data/formats/splitter.hpp"
#include "data/limits.hpp"

namespace andon::data {
namespace {

class DelimitedRows final : public RowSource {
 public:
  DelimitedRows(const InputFile& file, const std::string& encoding, Separator separator)
      : file_(file),
        lines_(file, encoding),
        separator_(separator),
        splitter_(separator),
        skip_declaration_(separator.declared) {}

  bool next(Row& row) override {
    while (const auto line = next_line()) {
      row.line = number_;
      if (!split(*line, row)) return false;
      row.last_line = number_;
      row.unterminated = reread_.empty() && lines_.unterminated();
      if (std::ranges::all_of(row.cells, &std::string_view::empty) && row.cells.size() <= kMaxColumns) continue;
      const bool may_be_long = number_ > row.line || line_size_ > kMaxCellBytes;
      if (row.cells.size() > kMaxColumns) {
        file_.reject(row.line, too_many_columns().cause, too_many_columns().remedy);
      } else if (may_be_long && std::ranges::any_of(row.cells, [](auto cell) { return cell.size() > kMaxCellBytes; })) {
        file_.reject(row.line, too_long_cell().cause, too_long_cell().remedy);
      } else if (!std::exchange(skip_declaration_, false)) {
        widths_.at(rows_++ % widths_.size()) = row.cells.size();
        return true;
      }
    }
    return false;
  }

  Format format() const override {
    return {.name = format_name(), .gzipped = lines_.gzipped(), .separator = separator_.character};
  }
  double fraction_read() const override { return lines_.fraction_read(); }

 private:
  std::string format_name() const {
    switch (separator_.character) {
      case ';':
        return "CSV, semicolons";
      case '|':
        return "CSV, pipes";
      case '\t':
        return "TSV";
      case Separator::kBlanks:
        return "text, separated by spaces";
      default:
        return "CSV";
    }
  }

  std::optional<std::string_view> next_line() {
    std::optional<std::string_view> line;
    if (reread_.empty()) {
      line = lines_.next();
    } else {
      line = current_ = std::move(reread_.front());
      reread_.pop_front();
    }
    if (!line) return line;
    ++number_;
    line_size_ = line->size();
    return line;
  }

  /// Whether a line is a whole row with a value in it, and so no continuation of a quoted cell.
  bool is_whole_row(std::string_view line) const {
    const std::size_t quote = line.find('"');
    const bool opens = quote == 0 ? line.size() > 1 && line[1] != separator_.character
                                  : quote == line.npos || line[quote - 1] == separator_.character;
    if (!opens) return false;
    std::vector<std::string_view> cells;
    splitter_.split_plain(line, cells);
    std::vector<std::size_t> widths(widths_.begin(), widths_.begin() + std::min(rows_, widths_.size()));
    std::ranges::sort(widths);
    const auto is_value = [](std::string_view cell) {
      if (cell.size() > 2 && cell.starts_with('"') && cell.ends_with('"')) cell = cell.substr(1, cell.size() - 2);
      return parse_number(cell, Decimal::either) || parse_stamp(cell);
    };
    return cells.size() >= std::max<std::size_t>(widths.empty() ? 0 : widths[(widths.size() - 1) / 3], 2) &&
           std::ranges::any_of(cells, is_value);
  }

  /// A quote that is never closed, such as one typed into a note, counts as an ordinary character. Otherwise it would
  /// swallow the rows up to the next one. False if a stream has yet to show which it is.
  bool split(std::string_view line, Row& row) {
    if (splitter_.split(line, row.cells)) return true;
    std::deque<std::string> taken{std::string(line)};
    for (std::size_t bytes = 0; bytes <= kMaxCellBytes; bytes += taken.back().size() + 1) {
      const auto more = next_line();
      if (!more && file_.goes_on()) return false;
      if (!more || is_whole_row(taken.emplace_back(*more))) break;
      if (splitter_.split(taken.back(), row.cells)) return true;
    }
    splitter_.abandon();
    current_ = std::move(taken.front());
    reread_.insert(reread_.begin(), taken.begin() + 1, taken.end());
    number_ = row.line;
    row.cells.clear();
    // The cells before the open quote may be quoted as usual.
    if (const std::size_t open = current_.rfind(std::string{separator_.character, '"'}); open != std::string::npos) {
      std::string mended = current_;
      if (splitter_.split(mended.erase(open + 1, 1), row.cells) && mended.find('"') != std::string::npos) return true;
      splitter_.abandon();
      row.cells.clear();
    }
    splitter_.split_plain(current_, row.cells);
    return true;
  }

  const InputFile& file_;
  LineReader lines_;
  Separator separator_;
  Splitter splitter_;
  std::deque<std::string> reread_;  // lines after a quote that was never closed
  std::string current_;
  std::size_t number_ = 0;  // of the last line
  std::size_t line_size_ = 0;
  std::array<std::size_t, 9> widths_{};  // of the last rows
  std::size_t rows_ = 0;
  bool skip_declaration_;
};

}  // namespace

std::unique_ptr<RowSource> open_delimited(const InputFile& file, const std::string& encoding, const KnownNames& known) {
  LineReader sample(file, encoding);
  return std::make_unique<DelimitedRows>(file, encoding, find_separator(sample, known));
}

}  // namespace andon::data
