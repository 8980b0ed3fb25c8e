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
      cutting.idle_column = column;
      cutting.idle_step = step;
      continue;
    }
    if (cutting.idle_column && !after_idling) after_idling = row;
    if (!first || number_at(history, column, row) < number_at(history, column, *first)) first = row;
  }
  if (first && std::isnan(number_at(history, column, *first))) first = after_idling.value_or(*first);
  cutting.first_step = first ? history.values[column][*first] : 0;
}

/// A controller may keep the last cycle's id while it idles. A step of that name within cycles is a part of them.
void find_idling(const Table& history, Cutting& cutting) {
  constexpr std::size_t kRareBreaks = 50;  // of the idle stretches
  for (std::size_t column = 0; column < history.values.size() && !cutting.idle_column; ++column) {
    const std::vector<std::string>& levels = history.schema.columns[column].levels;
    const auto level = std::ranges::find_if(
        levels, [](const std::string& name) { return data::listed(fold(name), "idle standby ready"); });
    if (level == levels.end()) continue;
    const auto idle = static_cast<double>(level - levels.begin());
    std::size_t stretches = 0;
    std::size_t breaks = 0;
    std::optional<std::size_t> last_busy;
    for (std::size_t row = 0; row < history.rows(); ++row) {
      if (history.values[column][row] == idle) continue;
      if (last_busy && *last_busy + 1 < row) {
        ++stretches;
        breaks += history.ids[*last_busy] == history.ids[row] ? 1 : 0;
      }
      last_busy = row;
    }
    if (stretches == 0 || breaks * kRareBreaks > stretches) continue;
    cutting.idle_column = column;
    cutting.idle_step = idle;
  }
}

}  // namespace

Cutting cutting_for(const CycleOptions& options, const Table& history) {
  const Schema& schema = history.schema;
  Cutting cutting;
  if (options.step && !means_none(*options.step, schema))
    cutting.step_column = column_for(schema, *options.step, "--step");
  if (options.cycle) {
    find_idling(history, cutting);
  } else if (options.trigger && options.trigger->find_first_of("<>=") != std::string::npos) {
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
  if (idle_column) out.count("idle_column", *idle_column);
  out.number("idle_step", idle_step);
}

Cutting Cutting::load(const Reader& in, const Schema& schema) {
  Cutting cutting{.by = static_cast<By>(in.count("by", static_cast<std::size_t>(By::step))),
                  .trigger = load_conditions(in, "trigger", schema),
                  .first_step = in.number("first_step"),
                  .idle_step = in.number("idle_step")};
  if (in.has("step_column")) cutting.step_column = in.count("step_column", schema.columns.size() - 1);
  if (in.has("idle_column")) cutting.idle_column = in.count("idle_column", schema.columns.size() - 1);
  Reader::require((cutting.by != By::step || cutting.step_column) && (cutting.by != By::id || schema.id), "by");
  return cutting;
}

CycleCutter::Role CycleCutter::role_of(const Table& rows, std::size_t row) {
  if (cutting_.idle_column && rows.values[*cutting_.idle_column][row] == cutting_.idle_step) {
    was_on_ = false;
    return Role::outside;
  }
  const Role otherwise = is_in_cycle() ? Role::continues : Role::outside;
  if (cutting_.by == Cutting::By::id) {
    const std::string_view id = trim(rows.ids[row]);
    // One blank may be a lost cell, and two are a pause.
    if (std::exchange(was_on_, id.empty()) && id.empty()) return Role::outside;
    if (id.empty()) return is_in_cycle() ? Role::unknown : Role::outside;
    return is_in_cycle() && id == held_.id ? Role::continues : Role::starts;
  }
  bool is_on = true;
  if (cutting_.by == Cutting::By::step) {
    const double step = rows.values[cutting_.step_column.value()][row];
    if (std::isnan(step)) return otherwise;
    is_on = step == cutting_.first_step;
  }
  for (const Condition& condition : cutting_.trigger) {
    const std::optional<bool> holds = condition.holds(rows, row);
    if (!holds) return otherwise;
    is_on = is_on && *holds;
  }
  const bool rises = !std::exchange(was_on_, is_on) && is_on;
  if (cutting_.by == Cutting::By::gate && !is_on) return Role::outside;
  // A cycle that lacks its start is one too, unless the input began in it.
  return rises || (!is_in_cycle() && cycles_ > 0) ? Role::starts : otherwise;
}

void CycleCutter::push(const Table& rows, const Take& take) {
  if (cutting_.by == Cutting::By::id && rows.ids.size() != rows.rows())
    throw Error(ErrorCode::bad_data, "The rows lack the column that names each one's cycle", "Export it too");
  for (std::size_t row = 0; row < rows.rows(); ++row, ++places_) {
    const Role role = role_of(rows, row);
    if (role == Role::unknown) continue;
    if (role == Role::starts || (role == Role::outside && !held_.is_outside)) {
      end(take);
      held_ = {.first_row = rows.row_numbers[row],
               .first_place = places_,
               .may_be_cut = places_ == 0,
               .is_outside = role == Role::outside};
      held_.values.resize(rows.values.size());
      if (held_.is_outside) {
        held_.id = fmt::format("at row {}", held_.first_row);
      } else if (cutting_.by == Cutting::By::id) {
        held_.id = trim(rows.ids[row]);
      } else {
        const bool has_dates = rows.schema.time && !rows.times.empty();
        held_.id = has_dates ? format_time(rows.times[row], rows.schema.time->clock) : std::to_string(cycles_ + 1);
      }
    }
    for (std::size_t j = 0; j < rows.values.size(); ++j) held_.values[j].push_back(rows.values[j][row]);
    if (!rows.times.empty()) held_.times.push_back(rows.times[row]);
    held_.last_place = places_;
    if (held_.rows() >= (held_.is_outside ? outside_rows_ : most_rows_)) end(take);
  }
}

void CycleCutter::end(const Take& take) {
  const bool is_chatter = is_in_cycle() && cutting_.by == Cutting::By::gate && held_.rows() < kLeastGateRows;
  if (held_.rows() > given_rows_ && !is_chatter) {
    mark_taken();
    take(held_);
  }
  held_ = {};
  given_rows_ = 0;
}

std::optional<Cycle> CycleCutter::in_hand(Lull lull) const {
  const bool goes_on = is_in_cycle() && cutting_.by == Cutting::By::gate;
  if (held_.rows() == given_rows_ || ((goes_on || held_.is_outside) && lull != Lull::input_ended)) return {};
  Cycle cycle = held_;
  cycle.may_be_cut |= lull == Lull::input_ended;
  cycle.goes_on = goes_on;
  return cycle;
}

void CycleCutter::mark_taken() {
  if (std::exchange(given_rows_, held_.rows()) == 0 && is_in_cycle()) ++cycles_;
}

void CycleCutter::save(Writer out) const {
  out.array("counts",
            std::array<std::uint64_t, 9>{held_.first_row, held_.first_place, held_.last_place, held_.may_be_cut,
                                         given_rows_, places_, cycles_, was_on_, held_.is_outside});
  out.text("id", held_.id);
  out.array("times", held_.times);
  for (const std::vector<double>& column : held_.values) out.append("columns").array("values", column);
}

void CycleCutter::load(const Reader& in, std::size_t columns) {
  const auto counts = in.array<std::uint64_t>("counts", 9);
  held_ = {in.text("id"),  counts[0],     counts[1], counts[2], {}, in.array<double>("times"),
           counts[3] != 0, counts[8] != 0};
  given_rows_ = counts[4];
  places_ = counts[5];
  cycles_ = counts[6];
  was_on_ = counts[7] != 0;
  for (const Reader& column : in.list("columns"))
    held_.values.push_back(column.array<double>("values", held_.values.empty() ? Reader::kAnySize : held_.rows()));
  Reader::require(held_.values.empty() || held_.values.size() == columns, "columns");
}

}  // namespace andon
