#include "report/csv.hpp"
#include "data/own_output.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <numeric>
#include <utility>

#include <fmt/format.h>

namespace andon {
namespace {

constexpr std::size_t kBlockBytes = std::size_t{1} << 16;

/// A sign also starts numbers, amounts such as +24 V, and device tags such as -M1. Those hold no operator.
bool could_run(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  // Spreadsheets in East Asian settings take the full-width forms too.
  for (const std::string_view start : {"=", "@", "＝", "＠", "＋", "－"}) {
    if (text.starts_with(start)) return true;
  }
  if (!text.starts_with('+') && !text.starts_with('-')) return false;
  text.remove_prefix(1);
  double number = 0;
  if (!text.starts_with('-') && std::from_chars(text.begin(), text.end(), number).ptr == text.end()) return false;
  return std::ranges::any_of(text,
                             [](unsigned char c) { return std::ispunct(c) != 0 && c != '.' && c != ',' && c != '_'; });
}

/// Where the list separator is a semicolon, a spreadsheet starts a new cell after one, whatever the quotes.
std::string defused(std::string_view text) {
  std::string safe;
  while (true) {
    const std::size_t end = text.find_first_of(";\t\r\n");
    const std::string_view cell = text.substr(0, end);
    if (could_run(cell.substr(std::min(cell.find_first_not_of('"'), cell.size())))) safe += '\'';
    safe += cell;
    if (end == std::string_view::npos) return safe;
    safe += text[end];
    text.remove_prefix(end + 1);
  }
}

}  // namespace

std::string csv_field(std::string_view text) {
  std::string safe = defused(text);
  if (safe.find_first_of(",\"\r\n") == std::string::npos) return safe;
  std::string quoted = "\"";
  for (const char c : safe) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

void write_csv_header(std::ostream& out, const OutputTable& table) {
  std::vector<std::string> names;
  if (table.row) names.emplace_back("id");
  for (const OutputColumn& column : table.columns) names.push_back(csv_field(column.name));
  if (table.is_series) names.emplace_back("time");
  out << fmt::format("{}\n", fmt::join(names, ","));
}

void write_csv_lines(std::ostream& out, const OutputTable& table) {
  std::vector<const OutputColumn*> columns;
  if (table.row) columns.push_back(&table.names());
  for (const OutputColumn& column : table.columns) columns.push_back(&column);
  if (table.is_series && table.time) columns.push_back(&*table.time);
  std::vector<std::vector<std::string>> fields(columns.size());
  for (std::size_t j = 0; j < columns.size(); ++j)
    std::ranges::transform(columns[j]->texts, std::back_inserter(fields[j]), csv_field);

  std::string block;
  for (std::size_t place = 0; place < table.size; ++place) {
    for (std::size_t j = 0; j < columns.size(); ++j) {
      const double value = columns[j]->values[place];
      if (j > 0) block += ',';
      if (fields[j].empty() || std::isnan(value)) {
        columns[j]->append_to(block, place);
      } else {
        block += fields[j][static_cast<std::size_t>(value)];
      }
    }
    block += table.is_series && !table.time ? ",\n" : "\n";
    if (block.size() >= kBlockBytes) out << std::exchange(block, {});
  }
  out << block;
}

void CsvFiles::take(const OutputTable& part) {
  std::ostream*& file = files_[part.name];
  if (file == nullptr) write_csv_header(*(file = &folder_.open(part.name + ".csv")), part);
  write_csv_lines(*file, part);
}

HeatMapSink CsvFiles::heat_maps() { return folder_.open_folder(kHeatMapFolder, kHeatMapMark); }

}  // namespace andon
