#include "engine/output.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <numeric>

#include "data/time.hpp"
#include "engine/detector_model.hpp"

namespace andon {
namespace {

using ColumnKind = OutputColumn::Type;

constexpr std::size_t kRowsInPart = 16384;
constexpr std::size_t kLeadingSensors = 5;  // of an event

void append_cells(OutputColumn& column, const OutputColumn& later) {
  const bool has_own_texts = later.texts != column.texts;
  const auto offset = static_cast<double>(has_own_texts ? column.texts.size() : 0);
  for (const double value : later.values) column.values.push_back(value + offset);
  if (has_own_texts) column.texts.insert(column.texts.end(), later.texts.begin(), later.texts.end());
}

/// Moves the column that was added last to one of the table's keys.
void make_key(OutputTable& table, std::optional<OutputColumn>& key) {
  key = std::move(table.columns.back());
  table.columns.pop_back();
}

}  // namespace

void OutputColumn::append_to(std::string& line, std::size_t place) const {
  const double value = values[place] + 0.0;  // which turns -0 into 0
  if (std::isnan(value)) return;
  if (type == Type::text) {
    line += texts[static_cast<std::size_t>(value)];
  } else if (type == Type::time) {
    line += format_time(value, clock);
  } else {
    std::array<char, 352> text;  // NOLINT(*-member-init): it has room for any double, and is written before it is read
    const auto style = digits < 0 ? std::chars_format::fixed : std::chars_format::general;
    line.append(text.data(), type == Type::number
                                 ? std::to_chars(text.begin(), text.end(), value, style, std::abs(digits)).ptr
                                 : std::to_chars(text.begin(), text.end(), static_cast<std::int64_t>(value)).ptr);
  }
}

std::string OutputColumn::text(std::size_t place) const {
  std::string cell;
  append_to(cell, place);
  return cell;
}

const OutputColumn* OutputTable::find(std::string_view column) const {
  const auto found = std::ranges::find(columns, column, &OutputColumn::name);
  return found == columns.end() ? nullptr : &*found;
}

void OutputSink::write(const OutputTable& part) {
  for (OutputSink* sink = this; sink != nullptr; sink = sink->next_) sink->take(part);
}

const OutputTable* Output::find(std::string_view name) const {
  const auto found = std::ranges::find(tables, name, &OutputTable::name);
  return found == tables.end() ? nullptr : &*found;
}

void Output::take(const OutputTable& part) {
  const auto whole = std::ranges::find(tables, part.name, &OutputTable::name);
  if (whole == tables.end()) return tables.push_back(part);
  whole->size += part.size;
  whole->notable.insert(whole->notable.end(), part.notable.begin(), part.notable.end());
  for (std::size_t j = 0; j < part.columns.size(); ++j) append_cells(whole->columns[j], part.columns[j]);
  for (const auto key : {&OutputTable::row, &OutputTable::id, &OutputTable::time}) {
    if ((*whole).*key && part.*key) append_cells(*((*whole).*key), *(part.*key));
  }
}

void write_items(const std::string& name, const Table& rows, Kind kind, OutputSink& sink,
                 const std::function<void(OutputTable&, std::span<const std::size_t>)>& fill) {
  std::vector<std::size_t> all(rows.rows());
  std::iota(all.begin(), all.end(), 0);
  if (!std::ranges::is_sorted(rows.row_numbers))
    std::ranges::stable_sort(all, {}, [&](std::size_t row) { return rows.row_numbers[row]; });
  for (std::size_t begin = 0; begin == 0 || begin < all.size(); begin += kRowsInPart) {
    const auto order = std::span(all).subspan(begin, std::min(kRowsInPart, all.size() - begin));
    OutputTable part{.name = name, .size = order.size(), .is_series = kind == Kind::series};
    part.add("row", ColumnKind::row, [&](std::size_t i) { return rows.row_numbers[order[i]]; });
    make_key(part, part.row);
    if (!rows.ids.empty()) {
      part.add_texts("id", [&](std::size_t i) { return rows.id(order[i]); });
      make_key(part, part.id);
    }
    if (rows.schema.time && !rows.times.empty()) {
      part.add("time", ColumnKind::time, [&](std::size_t i) { return rows.times[order[i]]; }).clock =
          rows.schema.time->clock;
      make_key(part, part.time);
    }
    fill(part, order);
    sink.write(part);
  }
}

OutputTable image_table(std::string name, std::span<const ImageFile> files) {
  OutputTable table{std::move(name), files.size()};
  table.add("row", ColumnKind::row, [](std::size_t i) { return i + 1; });
  make_key(table, table.row);
  table.add_texts("id", [&](std::size_t i) { return files[i].id; });
  make_key(table, table.id);
  return table;
}

OutputTable item_table(std::string name, std::uint64_t row, const std::string& id) {
  OutputTable table = image_table(std::move(name), std::array{ImageFile{.id = id}});
  table.row->values = {static_cast<double>(row)};
  return table;
}

void write_scores(const Table& rows, const Scores& scores, Kind kind, OutputSink& sink) {
  const std::vector<std::string> causes = cause_names(rows.schema);
  write_items("scores", rows, kind, sink, [&](OutputTable& part, std::span<const std::size_t> order) {
    const auto cause = [&](std::size_t i) {
      return scores.judged(order[i]) ? scores.cause[order[i]] : causes.size() - 1;
    };
    part.add("score", ColumnKind::number, [&](std::size_t i) { return scores.score[order[i]]; });
    part.add("alarm", ColumnKind::flag, [&](std::size_t i) { return scores.alarm[order[i]]; });
    part.add("cause", ColumnKind::text, cause).texts = causes;
  });
}

void write_events(std::span<const Event> events, const Schema& schema, OutputSink& sink) {
  OutputTable table{"events", events.size()};
  for (const auto& [name, member] : {std::pair{"start", &Event::start}, {"end", &Event::end}, {"peak", &Event::peak}}) {
    const auto when = [&, moment = member](std::size_t i) {
      return schema.time ? (events[i].*moment).time : static_cast<double>((events[i].*moment).row_number);
    };
    table.add(name, schema.time ? ColumnKind::time : ColumnKind::row, when).clock =
        schema.time ? schema.time->clock : Clock::elapsed;
  }
  table.add("peak_score", ColumnKind::number, [&](std::size_t i) { return events[i].peak_score; });
  table.add("start_row", ColumnKind::row, [&](std::size_t i) { return events[i].start.row_number; });
  table.add("end_row", ColumnKind::row, [&](std::size_t i) { return events[i].end.row_number; });
  table.add("rows", ColumnKind::count,
            [&](std::size_t i) { return events[i].end.position - events[i].start.position + 1; });
  table.add("alarms", ColumnKind::count, [&](std::size_t i) { return events[i].alarms; });
  table.add("beyond_chance", ColumnKind::flag, [&](std::size_t i) { return events[i].beyond_chance; });
  std::vector<std::string> names(schema.columns.size());
  std::ranges::transform(schema.columns, names.begin(), &ColumnSpec::name);
  for (std::size_t rank = 0; rank < kLeadingSensors; ++rank) {
    const auto has = [&](std::size_t i) { return rank < events[i].leading.size(); };
    const auto sensor = [&](std::size_t i) {
      return has(i) ? static_cast<double>(events[i].leading[rank].column) : NAN;
    };
    const auto share = [&](std::size_t i) { return has(i) ? events[i].leading[rank].share : NAN; };
    table.add(fmt::format("sensor_{}", rank + 1), ColumnKind::text, sensor).texts = names;
    table.add(fmt::format("share_{}", rank + 1), ColumnKind::number, share).digits = 3;
  }
  sink.write(table);
}

}  // namespace andon
