#include "tasks/detect/machine.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <ranges>

#include "agents/healthy_range.hpp"
#include "agents/quantities.hpp"
#include "core/text.hpp"
#include "engine/glitches.hpp"
#include "engine/screening.hpp"
#include "report/json_parts.hpp"

namespace andon {
namespace {

std::vector<std::size_t> all_rows_of(const Table& table) {
  std::vector<std::size_t> rows(table.rows());
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

/// The first rows are enough to show a series' spacing.
BaselineOptions with_times(BaselineOptions options, const Table& table) {
  constexpr std::size_t kSpacedRows = 65536;
  const auto times = std::span(table.times).first(std::min(table.times.size(), kSpacedRows));
  const double step = usual_time_step(times);
  options.rows_a_year = rows_a_year(table.schema, step);
  options.longest_pause = longest_pause(times, step);
  return options;
}

bool may_have_context(const RunRequest& request, const Schema& schema) {
  return !request.machine.context.empty() || request.machine.mode ||
         std::ranges::min(quantities_of(schema, request.task)) < Quantity::on_off;
}

/// Reads the sisters' healthy rows in the first one's schema, until there are enough. One that cannot be read is left
/// out here, and says why in its own run.
std::vector<Table> read_sisters(std::span<const RunRequest> sisters, const Context& ctx) {
  constexpr std::size_t kEnoughCells = std::size_t{1} << 22U;
  constexpr std::size_t kLeastSisters = 5;
  std::vector<Table> tables;
  std::size_t cells = 0;
  for (const RunRequest& sister : sisters) {
    try {
      const Dataset data = tables.empty() ? read_table(sister.data, sister.read, ctx)
                                          : read_table(sister.data, tables.front().schema, sister.read, ctx);
      if (!may_have_context(sister, data.table.schema)) return {};
      const auto has_levels_of = [&](const Table& first) {
        return std::ranges::equal(first.schema.columns, data.table.schema.columns, {}, &ColumnSpec::levels,
                                  &ColumnSpec::levels);
      };
      if (!tables.empty() && !has_levels_of(tables.front())) continue;
      const std::vector<std::size_t> rows = healthy_rows(sister, data.table, ctx);
      tables.push_back(data.table.select(without_glitches(
          data.table, fitting_rows(data.table, rows, Kind::series, sister.data, ctx), Kind::series, ctx)));
      cells += tables.back().rows() * tables.back().values.size();
    } catch (const Error& error) {
      if (error.code() == ErrorCode::cancelled) throw;
    }
    if (cells > kEnoughCells && tables.size() >= kLeastSisters) break;
  }
  return tables;
}

}  // namespace

bool SharedBaseline::suits(const Schema& other) const {
  return std::ranges::equal(schema.columns, other.columns,
                            [](const ColumnSpec& a, const ColumnSpec& b) {
                              return a.name == b.name && a.unit == b.unit && a.type == b.type;
                            }) &&
         std::ranges::all_of(std::views::iota(std::size_t{0}, schema.columns.size()), [&](std::size_t column) {
           return !roles.is_input(column) || schema.columns[column].levels == other.columns[column].levels;
         });
}

Roles roles_for(const RunRequest& request, const Table& table, std::span<const std::size_t> healthy,
                const std::map<std::string, std::string>& meanings, const Context& ctx) {
  const Roles given = given_roles(request.machine, table.schema);
  running_rows(table, healthy, given);
  if (std::ranges::all_of(std::views::iota(std::size_t{0}, table.values.size()),
                          [&](std::size_t column) { return given.is_input(column); })) {
    throw Error(ErrorCode::bad_usage, "--context and --mode name every column, so no sensor is left to watch",
                "Name only what drives the machine");
  }
  if (given.mode && MachineHistory(table, healthy, {}).distinct_readings(*given.mode) > kMostModes) {
    throw Error(ErrorCode::bad_usage,
                fmt::format("'{}' has over {} values, which are too many for --mode",
                            shortened(table.schema.columns[*given.mode].name), kMostModes),
                "Give it as --context if it is a measurement or a set point");
  }
  return infer_roles(given, table, healthy, quantities_of(table.schema, request.task, meanings),
                     with_times({}, table).rows_a_year, request.test || request.healthy, ctx);
}

Json roles_json(const Roles& roles, const Schema& schema) {
  using report::list;
  return {
      {"context", list(roles.context, [&](const ContextColumn& input) { return schema.columns[input.column].name; })},
      {"running", roles.running.empty() ? Json() : Json(conditions_text(roles.running, schema))},
      {"mode", roles.mode ? Json(schema.columns[*roles.mode].name) : Json()},
      {"limits", list(roles.limits, [&](const Condition& limit) { return limit.text(schema); })}};
}

std::vector<std::size_t> running_rows(const Table& table, std::span<const std::size_t> healthy, const Roles& roles) {
  std::vector<std::size_t> rows = MachineHistory(table, healthy, roles.running).learnt;
  if (rows.size() >= kLeastHealthyRows || roles.running.empty()) return rows;
  throw Error(ErrorCode::bad_usage,
              fmt::format("By the condition '{}' of --running, the machine runs in only {} of {}",
                          shortened(conditions_text(roles.running, table.schema)), rows.size(),
                          counted(healthy.size(), "healthy row")),
              fmt::format("Check the condition, or give at least {} healthy rows in which it runs", kLeastHealthyRows));
}

FittedBaseline learn_baseline(const Table& table, std::span<const std::size_t> healthy,
                              std::span<const std::size_t> sample, const Roles& roles, BaselineOptions options,
                              const Context& ctx) {
  MachineHistory history(table, healthy, roles.running);
  history.sample.assign(sample.begin(), sample.end());
  // Only the sample was screened for faults. Of rows that the user vouches for, all can be learnt.
  const bool was_sampled = history.learnt.size() > most_fitting_rows(table.values.size());
  if (!options.is_vouched_for || !was_sampled) history.learnt = history.sample;
  return fit_baseline(history, roles, with_times(options, table), ctx);
}

std::vector<std::size_t> without_residual_faults(const Table& table, std::span<const std::size_t> rows,
                                                 const FittedBaseline& baseline, const Context& ctx) {
  Table residuals{.row_numbers = table.select(rows).row_numbers};
  for (const Sensor& sensor : baseline.baseline->values->sensors) {
    residuals.schema.columns.push_back({.name = table.schema.columns[sensor.column].name});
    std::vector<double>& values = residuals.values.emplace_back(rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i) values[i] = baseline.residuals(i, sensor.column);
  }
  std::vector<std::size_t> kept = without_gross_faults(residuals, all_rows_of(residuals), Kind::series, ctx);
  for (std::size_t& place : kept) place = rows[place];
  return kept;
}

std::optional<std::string> doubt_of_drift(const Schema& schema, const FittedBaseline& baseline) {
  constexpr std::size_t kStretches = 8;
  constexpr double kDriftingShare = 0.6;  // of a residual's variance, that lies between the stretches' means
  std::vector<std::string> names;
  for (std::size_t column = 0; column < baseline.residuals.cols(); ++column) {
    const std::vector<double> values = column_of(baseline.residuals, column);
    const std::size_t length = values.size() / kStretches;
    if (length < kLeastHealthyRows) continue;
    std::vector<double> means(kStretches);
    for (std::size_t s = 0; s < kStretches; ++s) means[s] = moments(std::span(values).subspan(s * length, length)).mean;
    if (std::pow(moments(means).deviation, 2) > kDriftingShare * std::pow(moments(values).deviation, 2))
      names.push_back(schema.columns[column].name);
  }
  if (names.empty()) return std::nullopt;
  return fmt::format(
      "Over these rows, {} moved away from what the context explains. That was learnt as normal, but may be a "
      "fault. Name the healthy rows with --healthy or --test.",
      quoted_list(names, 3));
}

std::shared_ptr<const SharedBaseline> learn_shared_baseline(std::span<const RunRequest> sisters,
                                                            const Context& ctx) try {
  if (sisters.empty() || !(sisters.front().test || sisters.front().healthy)) return nullptr;
  const RunRequest& request = sisters.front();
  const std::vector<Table> tables = read_sisters(sisters, ctx);
  if (tables.size() < 2 ||
      request.kind.value_or(tables.front().schema.is_timed_series() ? Kind::series : Kind::table) != Kind::series)
    return nullptr;
  Table all = tables.front();
  for (const Table& table : std::span(tables).subspan(1)) all.append(table);
  const Roles roles = roles_for(request, all, all_rows_of(all), {}, ctx);
  std::vector<MachineHistory> histories;
  for (const Table& table : tables) {
    if (MachineHistory history(table, all_rows_of(table), roles.running); history.learnt.size() >= kLeastHealthyRows)
      histories.push_back(std::move(history));
  }
  if (!roles.has_context() || histories.size() < 2) return nullptr;
  const BaselineOptions options{.false_cases = request.machine.false_cases.value_or(kUsualFalseCases)};
  std::optional<SisterFit> fit = fit_sisters(histories, roles, with_times(options, tables.front()), ctx);
  return fit ? std::make_shared<SharedBaseline>(tables.front().schema, roles, std::move(*fit)) : nullptr;
} catch (const Error& error) {
  if (error.code() == ErrorCode::cancelled) throw;
  return nullptr;  // each machine's own run says what is wrong with the request
}

}  // namespace andon
