#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/text.hpp"
#include "data/columns/convert.hpp"
#include "data/columns/targets.hpp"
#include "data/columns/wide_reader.hpp"
#include "data/reader.hpp"

namespace andon {

struct TableStream::State {
  State(const std::string& path, Schema known, const ReadOptions& options, const Context& ctx)
      : model(data::schema_for_source(std::move(known), options)),
        targets(options.targets),
        reader(path, options, &model, ctx),
        schema(model),
        source(reader.source()) {
    source.gap_markers.resize(model.columns.size());
    gaps.resize(model.columns.size());
    adopt_time_and_id();
    match_columns();
  }

  void warn(const std::string& text) const { reader.file().warn(reader.context(), text); }

  void adopt_time_and_id() {
    if (!schema.id) schema.id = reader.id_name();
    if (schema.id && !reader.id_name()) {
      warn(fmt::format("there is no id column '{}', so rows go by their numbers", *schema.id));
      schema.id.reset();
    }
    if (!model.time) return;
    const std::optional<TimeSpec>& own = reader.time();
    if (!own) {
      warn(fmt::format("there is no readable time column '{}', so rows are taken in the file's order",
                       model.time->name));
      schema.time.reset();
      return;
    }
    if (fold(own->name) != fold(model.time->name)) {
      warn(fmt::format("there is no time column '{}', so times are taken from '{}'", model.time->name, own->name));
    }
    if (own->clock != model.time->clock)
      warn(fmt::format("'{}' holds another kind of time than in training", own->name));
    schema.time->clock = own->clock;
  }

  /// A long export may still bring a missing tag, until its end.
  void match_columns() {
    const std::vector<data::RawColumn>& columns = reader.table().columns;
    if (columns.size() != matched_width || places.empty()) {
      const data::NameIndex present = data::NameIndex::of(columns);
      places.clear();
      for (const ColumnSpec& spec : model.columns) places.push_back(present.find(spec.name));
      matched_width = columns.size();
    }
    if (reader.is_long() && !reader.ended()) return;
    data::require_columns(reader.file(), model, places, reader.omits_columns(), reader.names());
  }

  Table take_rows() {
    data::RawTable& raw = reader.table();
    Table chunk{.targets = data::target_cells(raw, targets)};
    for (std::size_t i = 0; i < places.size(); ++i) {
      const std::size_t most_levels = model.columns[i].levels.size() + data::kMaxLevels;
      chunk.values.push_back(places[i] ? data::convert_cells(raw.columns[*places[i]], schema.columns[i], most_levels,
                                                             source.gap_markers[i])
                                       : std::vector(raw.rows(), kUnreported));
      gaps[i].finish(chunk.values[i], model.columns[i], model.is_timed_series(), source.gap_markers[i]);
    }
    chunk.schema = schema;
    if (schema.time) chunk.times = std::move(raw.times);
    chunk.ids = std::move(raw.ids);
    chunk.labels = std::move(raw.labels);
    chunk.row_numbers = std::exchange(raw.row_numbers, {});
    source.rows += chunk.rows();
    return chunk;
  }

  void warn_of_differences() {
    const std::vector<data::RawColumn>& columns = reader.table().columns;
    const data::NameIndex unused = data::NameIndex::of(model.unused);
    std::vector<bool> matched(columns.size());
    std::vector<std::string> absent;
    for (std::size_t i = 0; i < places.size(); ++i) {
      if (places[i]) matched[*places[i]] = true;
      if (!places[i]) absent.push_back(model.columns[i].name);
    }
    if (!absent.empty())
      warn(fmt::format("there is no reading of {}, which the history also had in few rows only", quoted_list(absent)));
    std::vector<std::string> extra = reader.passed_over();
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (!matched[i] && columns[i].named) extra.push_back(columns[i].name);
    }
    const data::NameIndex predicted(targets);
    std::erase_if(extra, [&](const std::string& name) { return unused.find(name) || predicted.find(name); });
    if (!extra.empty()) warn(fmt::format("the model does not know {}, which it leaves out", quoted_list(extra)));
  }

  const Schema model;
  const std::vector<std::string> targets;
  data::WideReader reader;
  Schema schema;  // as the chunks have it
  Source source;
  std::vector<std::optional<std::size_t>> places;  // of the model's columns in the reader's table
  std::vector<data::GapFinder> gaps;
  std::size_t matched_width = 0;
  bool finished = false;
};

TableStream::TableStream(const std::string& path, const Schema& schema, const ReadOptions& options, const Context& ctx)
    : state_(std::make_unique<State>(path, schema, options, ctx)) {}

TableStream::~TableStream() = default;

std::optional<Table> TableStream::next() {
  State& state = *state_;
  while (state.reader.table().rows() == 0 && !state.reader.ended()) {
    state.reader.advance();
    state.match_columns();
  }
  if (state.reader.table().rows() > 0) return state.take_rows();
  if (!std::exchange(state.finished, true)) {
    state.source.unread_rows = state.reader.unread_rows();
    state.warn_of_differences();
    data::warn_of_gaps(state.reader.file(), state.schema, state.source.gap_markers, state.reader.context());
  }
  return std::nullopt;
}

const Source& TableStream::source() const { return state_->source; }

Dataset read_table(const std::string& path, const Schema& schema, const ReadOptions& options, const Context& ctx) {
  TableStream stream(path, schema, options, ctx);
  Dataset data;
  while (const std::optional<Table> chunk = stream.next()) data.table.append(*chunk);
  data.source = stream.source();
  return data;
}

}  // namespace andon
