// Text with separators. Lines with quotes go through libcsv; the rest are cut in place, which is much faster.
#include <csv.h>

#include <algorithm>
#include <utility>

#include "core/text.hpp"
#include "data/formats/line_reader.hpp"
#include "data/formats/rows.hpp"
#include "data/formats/separator.hpp"
#include "data/limits.hpp"

namespace andon::data {
namespace {

std::string_view trimmed(const char* begin, const char* end) {
  const auto blank = [](char c) { return c == ' ' || c == '\t'; };
  while (begin < end && blank(*begin)) ++begin;
  while (begin < end && blank(end[-1])) --end;
  return {begin, end};
}

class DelimitedRows final : public RowSource {
 public:
  DelimitedRows(const InputFile& file, const std::string& encoding, Separator separator)
      : file_(file), lines_(file, encoding), separator_(separator), skip_declaration_(separator.declared) {
    csv_init(&parser_, 0);
    csv_set_delim(&parser_, separator.character == Separator::kNone ? 0 : separator.character);
    csv_set_blk_size(&parser_, 1 << 16);
  }
  DelimitedRows(const DelimitedRows&) = delete;
  DelimitedRows& operator=(const DelimitedRows&) = delete;
  ~DelimitedRows() override { csv_free(&parser_); }

  bool next(Row& row) override {
    while (const auto line = lines_.next()) {
      row.cells.clear();
      row.line = lines_.number();
      split(*line, row);
      row.unterminated = lines_.unterminated();
      if (row.cells.size() > kMaxColumns) refuse_columns(file_, row.line);
      if (std::ranges::all_of(row.cells, &std::string_view::empty)) continue;
      if (!std::exchange(skip_declaration_, false)) return true;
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

  void split(std::string_view line, Row& row) {
    const bool may_be_long = line.size() > kMaxCellBytes;
    if (separator_.character == Separator::kBlanks) {
      split_at_blanks(line, separator_.joins_times, row.cells);
    } else if (line.find('"') == std::string_view::npos) {
      split_plain(line, row.cells);
    } else {
      split_quoted(line, row);
    }
    if (may_be_long && std::ranges::any_of(row.cells, [](auto cell) { return cell.size() > kMaxCellBytes; })) {
      refuse_long_cell(file_, row.line);
    }
  }

  void split_plain(std::string_view line, std::vector<std::string_view>& cells) const {
    const char* const end = line.data() + line.size();
    for (const char* begin = line.data(); cells.size() <= kMaxColumns;) {
      const char* const stop = std::find(begin, end, separator_.character);
      cells.push_back(trimmed(begin, stop));
      if (stop == end) break;
      begin = stop + 1;
    }
  }

  void split_quoted(std::string_view line, Row& row) {
    unquoted_.clear();
    cell_ends_.clear();
    row_ended_ = false;
    for (std::size_t continued = 0;; continued += line.size() + 1) {
      feed(line);
      feed("\n");
      if (row_ended_) break;
      const auto more = lines_.next();
      if (!more || continued > kMaxCellBytes) {
        file_.refuse(row.line, "a quote opens here and is not closed", "Close or remove it, or export the file again");
      }
      line = *more;
    }
    std::size_t begin = 0;
    for (const std::size_t end : cell_ends_) {
      row.cells.push_back(trim(std::string_view(unquoted_).substr(begin, end - begin)));
      begin = end;
    }
  }

  void feed(std::string_view text) {
    const auto on_cell = [](void* bytes, std::size_t size, void* data) {
      auto& self = *static_cast<DelimitedRows*>(data);
      if (self.cell_ends_.size() > kMaxColumns) return;
      if (size > 0) self.unquoted_.append(static_cast<const char*>(bytes), size);
      self.cell_ends_.push_back(self.unquoted_.size());
    };
    const auto on_row = [](int, void* data) { static_cast<DelimitedRows*>(data)->row_ended_ = true; };
    if (csv_parse(&parser_, text.data(), text.size(), on_cell, on_row, this) != text.size()) throw std::bad_alloc();
  }

  const InputFile& file_;
  LineReader lines_;
  Separator separator_;
  bool skip_declaration_;
  csv_parser parser_{};
  std::string unquoted_;
  std::vector<std::size_t> cell_ends_;
  bool row_ended_ = false;
};

}  // namespace

std::unique_ptr<RowSource> open_delimited(const InputFile& file, const std::string& encoding) {
  LineReader sample(file, encoding);
  return std::make_unique<DelimitedRows>(file, encoding, find_separator(sample));
}

}  // namespace andon::data
