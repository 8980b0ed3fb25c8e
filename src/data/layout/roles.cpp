#include "data/layout/roles.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/text.hpp"
#include "data/cells/words.hpp"

namespace andon::data {
namespace {

constexpr std::size_t kMostIdCandidates = 2;  // each keeps its text

/// Filled, mostly distinct, and either short text or whole numbers that a name or their steps mark as an id.
bool may_be_id(const Records& records, const Roles::Column& column) {
  const std::vector<StoredRow>& sample = records.sample();
  const bool named = named_like_id(records.headings()[column.index].name);
  const auto first = parse_number(sample.front().cell(column.index), column.style.decimal);
  if (column.style.has_units || column.style.has_durations || (first && !named)) return false;
  std::set<std::string_view> distinct;
  std::size_t spaces = 0;
  for (const StoredRow& row : sample) {
    const std::string_view cell = row.cell(column.index);
    if (!cell.empty() && (named || !parse_number(cell, column.style.decimal))) distinct.insert(cell);
    spaces += static_cast<std::size_t>(std::ranges::count(cell, ' '));
  }
  return distinct.size() * 10 >= sample.size() * 8 && spaces < 3 * sample.size();
}

/// Called just "id" or "node", else named like an id, else the first.
std::optional<std::string> node_id_name(const Records& records, const std::vector<bool>& free) {
  std::optional<std::string> best;
  int best_fit = -1;
  for (std::size_t i = 0; i < free.size(); ++i) {
    const auto& [name, unit, named] = records.headings()[i];
    int fit = named ? 1 : 0;
    if (named && (named_like_id(name) || listed(fold(name), "name tag")) && !has_word(name, "unnamed")) fit = 2;
    if (listed(fold(name), "id node node_id nodeid")) fit = 3;
    if (!free[i] || fit <= best_fit) continue;
    best = name;
    best_fit = fit;
  }
  return best;
}

std::optional<TimeColumn> choose_time(const InputFile& file, const Records& records, const NameIndex& names,
                                      std::vector<bool> free, const ReadOptions& options, const Schema* model) {
  const TimeSpec* const expected = model != nullptr && model->time ? &*model->time : nullptr;
  if (options.time) {
    const auto named = names.find(*options.time);
    if (!named && model == nullptr) refuse_option(file, "--time", *options.time, names.names());
    if (named) {
      free[*named] = true;
      if (const auto time = find_time_column(records, free, named, expected)) return time;
      const StoredRow& first = records.sample().front();
      file.refuse(
          first.line,
          fmt::format("column '{}' holds '{}', which is not a time", *options.time, excerpt(first.cell(*named))),
          "Give --time a column of times such as 2024-03-13 06:00:00, or of numbers");
    }
  }
  if (const auto named = expected != nullptr ? names.find(model->time->name) : std::nullopt; named && free[*named]) {
    if (const auto time = find_time_column(records, free, named, expected)) return time;
  }
  return find_time_column(records, free, std::nullopt, expected);
}

/// Any other clock than one of dates may start again in each cycle, and so must not order the rows.
std::optional<TimeColumn> time_axis(std::optional<TimeColumn> time, const ReadOptions& options, const Schema* model) {
  const bool has_cycles = model != nullptr ? model->has_cycles : options.has_cycles;
  return has_cycles && time && time->clock != Clock::calendar ? std::nullopt : time;
}

const char* id_flag(const ReadOptions& options) { return options.has_cycles ? "--cycle" : "--id"; }

}  // namespace

NameIndex::NameIndex(std::vector<std::string> names) : names_(std::move(names)) {
  for (std::size_t i = 0; i < names_.size(); ++i) {
    exact_.emplace(names_[i], i);
    folded_.emplace(fold(names_[i]), i);
  }
}

std::optional<std::size_t> NameIndex::find(const std::string& name) const {
  if (const auto exact = exact_.find(name); exact != exact_.end()) return exact->second;
  const auto folded = folded_.find(fold(name));
  return folded == folded_.end() ? std::nullopt : std::optional(folded->second);
}

void refuse_option(const InputFile& file, std::string_view option, const std::string& name,
                   const std::vector<std::string>& present) {
  file.refuse(fmt::format("there is no column '{}' for {}", name, option),
              "Name one of its columns: " + quoted_list(present, 30));
}

Roles assign_roles(const InputFile& file, const Records& records, const ReadOptions& options, const Schema* model) {
  const NameIndex names = NameIndex::of(records.headings());
  const std::size_t count = names.names().size();
  Roles roles;
  std::vector<bool> free(count, true);
  const auto claim = [&](const std::optional<std::string>& name) {
    const auto column = name ? names.find(*name) : std::nullopt;
    if (column) free[*column] = false;
    return column;
  };
  roles.label = claim(options.label);
  for (const std::string& name : options.ignore) claim(name);
  roles.id = claim(options.id);
  if (options.id && !roles.id && model == nullptr) refuse_option(file, id_flag(options), *options.id, names.names());
  if (!roles.id && model != nullptr) roles.id = claim(model->id);
  if (!roles.id && options.edges) roles.id = claim(node_id_name(records, free));

  std::vector<const ColumnSpec*> expected(count);
  std::vector<bool> may_be_time = free;
  for (std::size_t i = 0; model != nullptr && i < model->columns.size(); ++i) {
    const auto column = names.find(model->columns[i].name);
    if (!column) continue;
    expected[*column] = &model->columns[i];
    may_be_time[*column] = false;
    free[*column] = true;
  }
  for (const std::string& name : options.targets) {
    if (const auto column = names.find(name)) may_be_time[*column] = false;
  }
  if (!options.edges)
    roles.time = time_axis(choose_time(file, records, names, may_be_time, options, model), options, model);
  if (roles.time) {
    free[roles.time->column] = false;
    free[roles.time->clock_column.value_or(roles.time->column)] = false;
  }
  std::vector<bool> durations(count);
  for (std::size_t i = 0; i < count; ++i) {
    if (!free[i] || expected[i] != nullptr) continue;
    durations[i] = holds_durations(records, i);
    if (durations[i] || !holds_stamps(records, i)) continue;
    free[i] = false;
    roles.further_times.push_back({names.names()[i], ColumnType::time, "a time that is not the time axis"});
  }

  const std::vector<NumberStyle> styles = find_number_styles(records, free, expected, options.decimal);
  std::size_t candidates = roles.id || model != nullptr ? kMostIdCandidates : 0;
  for (std::size_t i = 0; i < count; ++i) {
    if (!free[i]) continue;
    Roles::Column& column =
        roles.columns.emplace_back(Roles::Column{.index = i, .style = styles[i], .expected = expected[i] != nullptr});
    column.style.has_durations |= durations[i];
    column.may_be_id = candidates < kMostIdCandidates && may_be_id(records, column);
    candidates += column.may_be_id ? 1 : 0;
  }
  return roles;
}

}  // namespace andon::data
