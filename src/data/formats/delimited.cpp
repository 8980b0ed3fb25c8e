// Text with separators.
#include <algorithm>
#include <utility>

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
    while (const auto line = lines_.next()) {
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
    for (std::size_t continued = 0; !splitter_.split(line, row.cells); continued += line.size() + 1) {
      const auto more = lines_.next();
      if (!more || continued > kMaxCellBytes) {
        file_.refuse(row.line, "a quote opens here and is not closed", "Close or remove it, or export the file again");
      }
      line = *more;
    }
    if (may_be_long && std::ranges::any_of(row.cells, [](auto cell) { return cell.size() > kMaxCellBytes; })) {
      refuse_long_cell(file_, row.line);
    }
  }

  const InputFile& file_;
  LineReader lines_;
  Separator separator_;
  Splitter splitter_;
  bool skip_declaration_;
};

}  // namespace

std::unique_ptr<RowSource> open_delimited(const InputFile& file, const std::string& encoding) {
  LineReader sample(file, encoding);
  return std::make_unique<DelimitedRows>(file, encoding, find_separator(sample));
}

}  // namespace andon::data
