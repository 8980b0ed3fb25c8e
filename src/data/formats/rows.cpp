#include "data/formats/rows.hpp"

#include <fmt/core.h>

#include "core/text.hpp"
#include "data/formats/line_reader.hpp"
#include "data/limits.hpp"

namespace andon::data {
namespace {

using namespace std::string_view_literals;

void refuse_known_binary(const InputFile& file) {
  if (file.starts_with("\xD0\xCF\x11\xE0")) {
    file.refuse("this is an old .xls workbook, or one with a password",
                "Save it as .xlsx without a password, or as CSV");
  }
  for (const std::string_view magic : {"\xFD\x37zXZ"sv, "\x28\xB5\x2F\xFD"sv, "7z\xBC\xAF"sv, "BZh91AY"sv}) {
    if (file.starts_with(magic)) file.refuse("the file is packed in a way other than gzip", "Unpack it first");
  }
  if (file.starts_with("PAR1\x15")) {
    file.refuse("this is a Parquet file",
                "Name it to `andon run`, `andon score` or Python's andon.run, or export the data as CSV");
  }
  for (const std::string_view magic : {"%PDF-"sv, "\x89PNG"sv, "\x89HDF"sv, "SQLite format 3"sv}) {
    if (file.starts_with(magic)) file.refuse("this is a binary file, not a table in text", "Export the data as CSV");
  }
}

std::string first_content(const InputFile& file, const std::string& encoding) {
  LineReader lines(file, encoding);
  while (const auto line = lines.next()) {
    const std::string_view text = trim(*line);
    if (!text.empty() && !text.starts_with("//") && !text.starts_with("```")) return std::string(text);
  }
  return "";
}

}  // namespace

std::unique_ptr<RowSource> open_rows(const InputFile& file, const std::string& encoding, const KnownNames& known,
                                     const Context& ctx) {
  if (file.store() != nullptr) return file.store()->open();
  if (file.starts_with("PK\x03\x04")) return open_workbook(file, ctx);
  refuse_known_binary(file);
  const std::string first = first_content(file, encoding);
  if (first.starts_with("<?xml") || first.starts_with("<!") || first.starts_with("<html")) {
    file.refuse("this is XML or a web page, not a table", "Export the data as CSV or .xlsx");
  }
  const std::string_view inside = trim(std::string_view(first).substr(first.empty() ? 0 : 1));
  if (first.starts_with('[') && (inside.empty() || inside.starts_with('{') || inside.starts_with('['))) {
    file.refuse("this is one JSON array", "Write JSON Lines, one object to a line, as `jq -c '.[]'` does");
  }
  const bool json = first.starts_with('{') && (inside.empty() || inside.starts_with('"') || inside.starts_with('}'));
  return json ? open_json_lines(file, encoding, ctx) : open_delimited(file, encoding, known);
}

Refusal too_many_columns() {
  return {fmt::format("there are more than the limit of {}", counted(kMaxColumns, "column")),
          "Export fewer columns, with one row for each sample"};
}

Refusal too_long_cell() {
  return {fmt::format("a cell is longer than the limit of {} MB", kMaxCellBytes / kMebibyte),
          "Leave that column out of the export"};
}

Refusal too_long_line() {
  return {fmt::format("the line is longer than the limit of {} MB", kMaxLineBytes / kMebibyte),
          "Export a table with one row to a line"};
}

void refuse_columns(const InputFile& file, std::size_t line) {
  file.refuse(line, too_many_columns().cause, too_many_columns().remedy);
}

void refuse_long_cell(const InputFile& file, std::size_t line) {
  file.refuse(line, too_long_cell().cause, too_long_cell().remedy);
}

}  // namespace andon::data
