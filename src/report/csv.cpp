#include "report/csv.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <numeric>

#include "data/time.hpp"
#include "engine/model.hpp"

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

std::vector<std::string> name_fields(const Schema& schema) {
  std::vector<std::string> fields;
  fields.reserve(schema.columns.size());
  for (const ColumnSpec& column : schema.columns) fields.push_back(csv_field(column.name));
  return fields;
}

}  // namespace

std::string csv_field(std::string_view text) {
  std::string safe = defused(text);
  if (safe.find_first_of(",\"\r\n") == std::string::npos) return safe;
  std::string quoted = "\"";
  for (const char c : safe) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

void append_number(std::string& line, double value, int digits) {
  std::array<char, 32> text{};
  // Adding zero turns -0 into 0.
  line.append(text.data(),
              std::to_chars(text.begin(), text.end(), value + 0.0, std::chars_format::general, digits).ptr);
}

std::string time_field(const Table& rows, std::size_t row) {
  const bool timed = rows.schema.time && !rows.times.empty() && !std::isnan(rows.times[row]);
  return timed ? format_time(rows.times[row], rows.schema.time->clock) : "";
}

std::vector<std::size_t> file_order(const Table& rows) {
  std::vector<std::size_t> order(rows.rows());
  std::iota(order.begin(), order.end(), 0);
  if (!std::ranges::is_sorted(rows.row_numbers)) {
    std::ranges::stable_sort(order, {}, [&](std::size_t row) { return rows.row_numbers[row]; });
  }
  return order;
}

ScoresCsv::ScoresCsv(std::ostream& out, Kind kind) : out_(out), kind_(kind) {
  out_ << (kind == Kind::series ? "id,score,alarm,cause,time\n" : "id,score,alarm,cause\n");
}

void ScoresCsv::add(const Table& rows, const Scores& scores) {
  std::vector<std::string> names = cause_names(rows.schema);
  for (std::string& name : names) name = csv_field(name);

  std::string block;
  for (const std::size_t row : file_order(rows)) {
    block += rows.ids.empty() ? rows.id(row) : csv_field(rows.id(row));
    if (scores.judged(row)) {
      block += ',';
      append_number(block, scores.score[row], 7);
      block += scores.alarm[row] != 0 ? ",1," : ",0,";
      block += names[scores.cause[row]];
    } else {
      block += ",,1,no readings";
    }
    if (kind_ == Kind::series) block += ',' + time_field(rows, row);
    block += '\n';
    if (block.size() >= kBlockBytes) {
      out_ << block;
      block.clear();
    }
  }
  out_ << block;
}

EventsCsv::EventsCsv(std::ostream& out, const Schema& schema)
    : out_(out), names_(name_fields(schema)), time_(schema.time) {
  out_ << "start,end,peak,peak_score,start_row,end_row,rows,alarms,beyond_chance";
  for (std::size_t rank = 1; rank <= kLeadingSensors; ++rank) out_ << ",sensor_" << rank << ",share_" << rank;
  out_ << '\n';
}

std::string EventsCsv::when(const Moment& moment) const {
  return time_ && !std::isnan(moment.time) ? format_time(moment.time, time_->clock) : std::to_string(moment.row_number);
}

void EventsCsv::add(const Event& event) {
  std::string line = when(event.start) + ',' + when(event.end) + ',' + when(event.peak) + ',';
  append_number(line, event.peak_score, 7);
  const std::array<std::uint64_t, 5> counts{event.start.row_number, event.end.row_number,
                                            event.end.position - event.start.position + 1, event.alarms,
                                            event.beyond_chance ? 1U : 0U};
  for (const std::uint64_t count : counts) line += ',' + std::to_string(count);
  for (std::size_t rank = 0; rank < kLeadingSensors; ++rank) {
    if (rank < event.leading.size()) {
      line += ',' + names_[event.leading[rank].column] + ',';
      append_number(line, event.leading[rank].share, 3);
    } else {
      line += ",,";
    }
  }
  out_ << line << '\n';
}

}  // namespace andon
