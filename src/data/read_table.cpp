#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "data/columns/convert.hpp"
#include "data/columns/number_kinds.hpp"
#include "data/columns/sentinels.hpp"
#include "data/columns/targets.hpp"
#include "data/columns/typing.hpp"
#include "data/columns/wide_reader.hpp"
#include "data/formats/line_reader.hpp"
#include "data/frame.hpp"
#include "data/reader.hpp"

namespace andon {
namespace {

void take_id(data::RawColumn& column, Table& table) {
  table.schema.id = column.name;
  table.ids = std::move(column.texts);
  if (!table.ids.empty()) return;
  for (const double cell : column.cells) table.ids.push_back(column.words.text_of(cell));
}

void take_measured(data::RawColumn& column, ColumnType type, const ReadOptions& options, Dataset& data) {
  Table& table = data.table;
  ColumnSpec spec{.name = column.name, .unit = column.unit, .type = type};
  data::GapMarkers markers;
  std::vector<double> values = data::convert_cells(column, spec, data::kMaxLevels, markers);
  if (type == ColumnType::number) data::find_sentinels(values, spec);
  data::find_reporting(values, spec);
  spec.holds |= options.is_by_exception;
  data::GapFinder().finish(values, spec, table.schema.is_timed_series(), markers);
  if (std::ranges::all_of(values, [](double value) { return std::isnan(value); })) {
    const std::string marker = markers.empty() ? "blanks" : markers.begin()->first;
    table.schema.unused.push_back({column.name, type, "nothing but " + marker});
    return;
  }
  const bool timed = !table.times.empty() && table.times.front() != table.times.back();
  if (type == ColumnType::number && !options.has_cycles) data::find_number_kind(values, timed, spec);
  table.schema.columns.push_back(std::move(spec));
  table.values.push_back(std::move(values));
  data.source.gap_markers.push_back(std::move(markers));
}

void warn_of_unused(const data::InputFile& file, const Schema& schema, const Context& ctx) {
  std::map<std::string, std::vector<std::string>> by_reason;
  for (const UnusedColumn& column : schema.unused) by_reason[column.reason].push_back(column.name);
  for (const auto& [reason, names] : by_reason) {
    file.warn(ctx, fmt::format("{} {} not used: {}", quoted_list(names), names.size() == 1 ? "is" : "are", reason));
  }
}

}  // namespace

Dataset read_table(const std::string& path, const ReadOptions& options, const Context& ctx) {
  if (const Frame* frame = plain_frame(path, options)) return read_plain(*frame, path);
  data::WideReader reader(path, options, nullptr, ctx);
  data::RawTable& raw = reader.table();
  Dataset data{.table = {.schema = {.time = reader.time(), .id = reader.id_name(), .long_layout = reader.long_layout()},
                         .row_numbers = std::move(raw.row_numbers),
                         .times = std::move(raw.times),
                         .ids = std::move(raw.ids),
                         .labels = std::move(raw.labels)},
               .source = reader.source()};
  Schema& schema = data.table.schema;
  schema.has_cycles = options.has_cycles;
  data::take_targets(reader, options.targets, data);
  std::ranges::copy_if(options.ignore, std::back_inserter(schema.ignored), data::is_utf8);
  if (options.label && data::is_utf8(*options.label)) schema.ignored.push_back(*options.label);
  if (!reader.is_long()) schema.unused = reader.further_times();
  for (data::RawColumn& column : raw.columns) {
    ctx.throw_if_cancelled();
    const data::Typing typing = data::type_column(column);
    if (typing.unused_because.empty()) {
      take_measured(column, typing.type, options, data);
    } else if (typing.type == ColumnType::id && reader.is_long() && column.words.list().empty()) {
      take_measured(column, ColumnType::number, options, data);  // a tag is never a row index
    } else if (typing.names_rows && !schema.id && !schema.has_cycles) {
      take_id(column, data.table);
    } else if (column.named || typing.type != ColumnType::number) {  // not what a trailing separator leaves
      schema.unused.push_back({column.name, typing.type, typing.unused_because});
    }
    column = {};
  }
  warn_of_unused(reader.file(), schema, ctx);
  if (schema.columns.empty() && !options.edges) {
    reader.file().refuse("there is no column of measurements among " + quoted_list(reader.names()),
                         "Export a table of numbers, separated by commas, semicolons or tabs");
  }
  data::warn_of_gaps(reader.file(), schema, data.source.gap_markers, ctx);
  data.source.rows = data.table.rows();
  data.source.unread_rows = reader.unread_rows();
  return data;
}

}  // namespace andon
