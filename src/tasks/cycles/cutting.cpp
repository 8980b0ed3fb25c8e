#include "tasks/cycles/cutting.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "data/cells/words.hpp"
#include "data/time.hpp"

namespace andon {
namespace {

constexpr std::size_t kLeastGateRows = 3;  // fewer are a trigger's chatter

bool is_idle(const Table& table, std::size_t column, std::size_t row) {
  const ColumnSpec& spec = table.schema.columns[column];
  return number_at(table, column, row) == 0 ||
         (spec.type == ColumnType::category &&
          data::listed(fold(spec.levels[static_cast<std::size_t>(table.values[column][row])]),
                       "idle wait waiting standby ready off stop stopped pause paused none"));
}

/// Numbered steps start with the lowest, and named ones with the first that follows idling, or else that the file has.
void find_first_step(const Table& history, Cutting& cutting) {
  const std::size_t column = cutting.step_column.value();
  std::optional<std::size_t> first;
  std::optional<std::size_t> after_idling;
  for (std::size_t row = 0; row < history.rows(); ++row) {
    const double step = history.values[column][row];
    if (std::isnan(step)) continue;
    if (is_idle(history, column, row)) {
      cutting.idle_step = step;
      continue;
    }
    if (cutting.idle_step && !after_idling) after_idling = row;
    if (!first || number_at(history, column, row) < number_at(history, column, *first)) first = row;
  }
  if (first && std::isnan(number_at(history, column, *first))) first = after_idling.value_or(*first);
  cutting.first_step = first ? history.values[column][*first] : 0;
}

}  // namespace

Cutting cutting_for(const CycleOptions& options, const Table& history) {
  const Schema& schema = history.schema;
  Cutting cutting;
  if (options.step && !means_none(*options.step, schema))
    cutting.step_column = column_for(schema, *options.step, "--step");
  if (options.cycle) return cutting;
  if (options.trigger && options.trigger->find_first_of("<>=") != std::string::npos) {
    cutting.by = Cutting::By::gate;
    cutting.trigger = parse_conditions(*options.trigger, schema, "--trigger");
  } else if (options.trigger) {
    const std::size_t column = column_for(schema, *options.trigger, "--trigger");
    const ColumnSpec& spec = schema.columns[column];
    if (spec.type == ColumnType::category && std::isnan(number_at(history, column, 0))) {
      throw Error(ErrorCode::bad_usage, fmt::format("'{}' holds words, and does not rise", shortened(spec.name)),
                  fmt::format("Give --trigger a condition, such as \"{} = {}\"", shortened(spec.name),
                              shortened(spec.levels.back())));
    }
    cutting.by = Cutting::By::pulse;
    cutting.trigger = {{.column = column, .value = spec.type == ColumnType::category ? 0 : (spec.low + spec.high) / 2}};
  } else if (cutting.step_column) {
    cutting.by = Cutting::By::step;
    find_first_step(history, cutting);
  } else {
    throw Error(ErrorCode::bad_usage, "Nothing says where a cycle starts",
                "Give --cycle, --trigger or a column for --step");
  }
  return cutting;
}

std::string step_name(const ColumnSpec& column, double value) {
  return column.type == ColumnType::category
             ? '\'' + shortened(column.levels.at(static_cast<std::size_t>(value)), 40) + '\''
             : fmt::format("{:g}", value);
}

void Cutting::save(Writer out) const {
  out.count("by", static_cast<std::size_t>(by));
  save_conditions(trigger, "trigger", out);
  if (step_column) out.count("step_column", *step_column);
  out.number("first_step", first_step);
  if (idle_step) out.number("idle_step", *idle_step);
}

Cutting Cutting::load(const Reader& in, const Schema& schema) {
  Cutting cutting{.by = static_cast<By>(in.count("by", static_cast<std::size_t>(By::step))),
                  .trigger = load_conditions(in, "trigger", schema),
                  .first_step = in.number("first_step")};
  if (in.has("step_column")) cutting.step_column = in.count("step_column", schema.columns.size() - 1);
  if (in.has("idle_step")) cutting.idle_step = in.number("idle_step");
  Reader::require((cutting.by != By::step || cutting.step_column) && (cutting.by != By::id || schema.id), "by");
  return cutting;
}

CycleCutter::Role CycleCutter::role_of(const Table& rows, std::size_t row) {
  const Role otherwise = held_.rows() > 0 ? Role::continues : Role::outside;
  if (cutting_.by == Cutting::By::id) {
    const std::string_view id = trim(rows.ids[row]);
    // One blank may be a lost cell, and two are a pause.
    if (std::exchange(was_on_, id.empty()) && id.empty()) return Role::outside;
    if (id.empty()) return Role::unknown;
    return held_.rows() > 0 && id == held_.id ? Role::continues : Role::starts;
  }
  if (cutting_.by == Cutting::By::step) {
    const double step = rows.values[cutting_.step_column.value()][row];
    if (std::isnan(step)) return otherwise;
    const bool was_first = std::exchange(was_on_, step == cutting_.first_step);
    if (step == cutting_.idle_step) return Role::outside;
    // A cycle that skips its first step is one too, unless the input began in it.
    return (was_on_ && !was_first) || (held_.rows() == 0 && cycles_ > 0) ? Role::starts : otherwise;
  }
  bool is_on = true;
  for (const Condition& condition : cutting_.trigger) {
    const std::optional<bool> holds = condition.holds(rows, row);
    if (!holds) return otherwise;
    is_on = is_on && *holds;
  }
  const bool rises = !std::exchange(was_on_, is_on) && is_on;
  if (cutting_.by == Cutting::By::gate && !is_on) return Role::outside;
  return rises || (held_.rows() == 0 && cycles_ > 0) ? Role::starts : otherwise;
}

void CycleCutter::push(const Table& rows, const Take& take) {
  if (cutting_.by == Cutting::By::id && rows.ids.size() != rows.rows())
    throw Error(ErrorCode::bad_data, "The rows lack the column that names each one's cycle", "Export it too");
  for (std::size_t row = 0; row < rows.rows(); ++row, ++places_) {
    const Role role = role_of(rows, row);
    if (role == Role::starts || role == Role::outside) end(take);
    if (role == Role::outside || role == Role::unknown) continue;
    if (role == Role::starts) {
      held_ = {.first_row = rows.row_numbers[row], .first_place = places_, .may_be_cut = places_ == 0};
      held_.values.resize(rows.values.size());
      if (cutting_.by == Cutting::By::id) held_.id = trim(rows.ids[row]);
      if (cutting_.by != Cutting::By::id && rows.schema.time && !rows.times.empty())
        held_.id = format_time(rows.times[row], rows.schema.time->clock);
    }
    for (std::size_t j = 0; j < rows.values.size(); ++j) held_.values[j].push_back(rows.values[j][row]);
    if (!rows.times.empty()) held_.times.push_back(rows.times[row]);
    held_.last_place = places_;
    if (held_.rows() == most_rows_) end(take);
  }
}

void CycleCutter::end(const Take& take) {
  if (held_.rows() > given_rows_ && (cutting_.by != Cutting::By::gate || held_.rows() >= kLeastGateRows)) {
    if (given_rows_ == 0) ++cycles_;
    if (held_.id.empty()) held_.id = std::to_string(cycles_);
    take(held_);
  }
  held_ = {};
  given_rows_ = 0;
}

void CycleCutter::flush(Lull lull, const Take& take) {
  const bool is_gate = cutting_.by == Cutting::By::gate;
  if (held_.rows() == given_rows_ || (is_gate && lull == Lull::machine_paused)) return;
  if (std::exchange(given_rows_, held_.rows()) == 0) ++cycles_;
  if (held_.id.empty()) held_.id = std::to_string(cycles_);
  Cycle cycle = held_;
  cycle.may_be_cut |= lull == Lull::input_ended;
  cycle.goes_on = is_gate;
  take(cycle);
}

void CycleCutter::save(Writer out) const {
  out.array("counts", std::array<std::uint64_t, 8>{held_.first_row, held_.first_place, held_.last_place,
                                                   held_.may_be_cut, given_rows_, places_, cycles_, was_on_});
  out.text("id", held_.id);
  out.array("times", held_.times);
  for (const std::vector<double>& column : held_.values) out.append("columns").array("values", column);
}

void CycleCutter::load(const Reader& in, std::size_t columns) {
  const auto counts = in.array<std::uint64_t>("counts", 8);
  held_ = {in.text("id"), counts[0], counts[1], counts[2], {}, in.array<double>("times"), counts[3] != 0};
  given_rows_ = counts[4];
  places_ = counts[5];
  cycles_ = counts[6];
  was_on_ = counts[7] != 0;
  for (const Reader& column : in.list("columns"))
    held_.values.push_back(column.array<double>("values", held_.values.empty() ? Reader::kAnySize : held_.rows()));
  Reader::require(held_.values.empty() || held_.values.size() == columns, "columns");
}

}  // namespace andon
