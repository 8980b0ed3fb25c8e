#include "data/columns/long_form.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "core/text.hpp"
#include "data/cells/words.hpp"
#include "data/columns/typing.hpp"

namespace andon::data {
namespace {

/// Whole numbers under "signal" or "sensor_2" are readings; under "tagid" or "sensor no" they are tags.
bool named_like_tag_code(std::string_view name) {
  return listed(fold(name), "tag tagid tagindex sensorid pointid channel kanal address") ||
         (named_like_tag(name) && named_like_id(name));
}

bool named_like_remark(std::string_view name) {
  return has_word(name, "unit units uom einheit error flags flag marker millitm questionable substituted annotated");
}

std::uint64_t key_of(double cell) { return std::bit_cast<std::uint64_t>(cell); }

/// Each row's tag, numbered from 0; empty if there are too many.
std::vector<std::size_t> number_tags(const RawColumn& column) {
  std::unordered_map<std::uint64_t, std::size_t> numbers;
  std::vector<std::size_t> tags;
  tags.reserve(column.cells.size());
  for (const double cell : column.cells) {
    tags.push_back(numbers.try_emplace(key_of(cell), numbers.size()).first->second);
    if (numbers.size() > Words::kMost + 1) return {};
  }
  return tags;
}

/// Such as a unit or a description.
bool follows_tag(const RawColumn& column, std::span<const std::size_t> tags) {
  std::map<std::size_t, std::uint64_t> first;
  std::size_t exceptions = 0;
  for (std::size_t row = 0; row < tags.size() && exceptions * 100 <= tags.size(); ++row) {
    exceptions +=
        first.try_emplace(tags[row], key_of(column.cells[row])).first->second != key_of(column.cells[row]) ? 1 : 0;
  }
  return exceptions * 100 <= tags.size();
}

bool one_value_per_line(const RawTable& table, const std::vector<std::size_t>& values) {
  for (std::size_t row = 0; values.size() > 1 && row < table.rows(); ++row) {
    const auto filled = [&](std::size_t column) { return !std::isnan(table.columns[column].cells[row]); };
    if (std::ranges::count_if(values, filled) > 1) return false;
  }
  return !values.empty();
}

bool tags_repeat_at_one_time(std::span<const double> times, std::span<const std::size_t> tags) {
  std::vector<std::pair<double, std::size_t>> readings;
  readings.reserve(tags.size());
  for (std::size_t row = 0; row < tags.size(); ++row) readings.emplace_back(times[row], tags[row]);
  std::ranges::sort(readings);
  return std::ranges::unique(readings).size() * 4 > tags.size();
}

/// How the tags take turns, with the rows in time order.
struct Rhythm {
  Rhythm(std::span<const double> times, std::span<const std::size_t> tags) {
    std::vector<std::size_t> order(times.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::size_t row) { return times[row]; });
    const std::size_t tag_count = std::ranges::max(tags) + 1;
    std::vector<double> latest(tag_count, Words::kBlank);
    std::vector<std::vector<double>> intervals(tag_count);
    std::vector<double> steps;
    double same_stamp = 0;
    double repeats = 0;
    double changes = 0;
    for (std::size_t i = 0; i < order.size(); ++i) {
      const double time = times[order[i]];
      const std::size_t tag = tags[order[i]];
      repeats += latest[tag] == time ? 1 : 0;
      if (time > latest[tag]) intervals[tag].push_back(time - latest[tag]);
      latest[tag] = time;
      if (i == 0) continue;
      steps.push_back(time - times[order[i - 1]]);
      same_stamp += steps.back() == 0 ? 1 : 0;
      changes += tag != tags[order[i - 1]] ? 1 : 0;
    }
    const auto rows = static_cast<double>(order.size());
    if (tag_count < 2 || order.size() < 2 * tag_count || repeats > 0.1 * rows || changes < 0.4 * rows) return;
    shared_stamps = same_stamp >= 0.4 * rows;
    regular = steady_intervals(intervals) >= 0.8 * (rows - static_cast<double>(tag_count));
    const double mean_step = (times[order.back()] - times[order.front()]) / rows;
    const auto short_steps = std::ranges::count_if(steps, [&](double step) { return step < 0.5 * mean_step; });
    in_bursts = static_cast<double>(short_steps) >= 0.45 * rows;
  }

  static double steady_intervals(std::vector<std::vector<double>>& intervals) {
    double steady = 0;
    for (std::vector<double>& own : intervals) {
      if (own.empty()) continue;
      std::ranges::sort(own);
      const double usual = own[own.size() / 2];
      steady += static_cast<double>(
          std::ranges::count_if(own, [&](double x) { return std::abs(x - usual) <= 0.25 * usual; }));
    }
    return steady;
  }

  bool shared_stamps = false;
  bool regular = false;    // each tag has its own steady period
  bool in_bursts = false;  // and they report close together
};

double good_quality(const RawColumn& column) {
  constexpr double kOpcGood = 192;
  if (has_word(column.name, "validity valid")) return 1;
  if (has_word(column.name, "dataintegrity")) return kOpcGood;
  std::map<double, std::size_t> counts;
  for (const double cell : column.cells) {
    if (!std::isnan(cell) && counts.size() < kMaxLevels) ++counts[cell];
  }
  if (counts.empty() || counts.contains(kOpcGood)) return kOpcGood;
  return std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })->first;
}

/// Gives every other column a part beside the tag. Fails where one is a measurement of its own.
std::optional<LongForm> arrange(const RawTable& table, const std::vector<Census>& census, std::size_t tag,
                                std::span<const std::size_t> tags) {
  LongForm form{.tag = tag};
  std::vector<std::size_t> unnamed_values;
  std::vector<std::size_t> steady_numbers;
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    const RawColumn& column = table.columns[i];
    if (i == tag || named_like_time(column.name) || census[i].steps_by_one) continue;
    if (named_like_quality(column.name)) {
      if (!form.quality) form.quality = i;
    } else if (named_like_value(column.name)) {
      form.values.push_back(i);
    } else if (has_word(column.name, "unit units uom einheit") && census[i].numbers == 0) {
      form.unit = i;
    } else if (named_like_remark(column.name) || (named_like_id(column.name) && census[i].whole)) {
      continue;
    } else if (census[i].numbers > 0) {
      (follows_tag(column, tags) ? steady_numbers : unnamed_values).push_back(i);
    } else if (!follows_tag(column, tags)) {
      if (!named_like_tag(table.columns[tag].name)) return std::nullopt;
      if (!form.owner && tags_repeat_at_one_time(table.times, tags)) form.owner = i;
    }
  }
  if (unnamed_values.empty() && form.values.empty()) unnamed_values = steady_numbers;
  if (!unnamed_values.empty() && (!form.values.empty() || unnamed_values.size() > 1)) return std::nullopt;
  if (form.values.empty()) form.values = unnamed_values;
  if (!one_value_per_line(table, form.values)) return std::nullopt;
  if (form.quality) form.good_quality = good_quality(table.columns[*form.quality]);
  return form;
}

bool holds_any(const RawColumn& column, const std::vector<std::string>& names) {
  std::set<std::string> folded;
  for (const std::string& name : names) folded.insert(fold(name));
  return !names.empty() &&
         std::ranges::any_of(column.words.list(), [&](const std::string& word) { return folded.contains(fold(word)); });
}

}  // namespace

std::optional<LongForm> find_long_form(const RawTable& table, const std::vector<std::string>& known_tags) {
  constexpr std::size_t kWidest = 16;
  if (table.times.empty() || !table.ids.empty() || table.columns.size() > kWidest) return std::nullopt;
  const auto may_be_tag = [](const RawColumn& column) {
    return !named_like_quality(column.name) && !named_like_remark(column.name) && !named_like_value(column.name) &&
           (!column.words.list().empty() || named_like_tag_code(column.name));
  };
  if (std::ranges::none_of(table.columns, may_be_tag)) return std::nullopt;

  std::vector<Census> census;
  std::vector<std::size_t> candidates;
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    const Census& own = census.emplace_back(table.columns[i]);
    const bool codes = own.whole && named_like_tag_code(table.columns[i].name);
    if (may_be_tag(table.columns[i]) && (own.words > own.numbers || (codes && own.numbers > 0)))
      candidates.push_back(i);
  }
  const auto merit = [&](std::size_t i) {
    const RawColumn& column = table.columns[i];
    return std::tuple(holds_any(column, known_tags), named_like_tag(column.name), census[i].words > 0,
                      census[i].distinct_words > 1);
  };
  std::ranges::stable_sort(candidates, std::greater(), merit);

  for (const std::size_t tag : candidates) {
    const std::vector<std::size_t> tags = number_tags(table.columns[tag]);
    auto form = tags.empty() ? std::nullopt : arrange(table, census, tag, tags);
    if (!form) continue;
    const bool tag_word = named_like_tag(table.columns[tag].name);
    const bool value_word = named_like_value(table.columns[form->values.front()].name);
    const bool tags_recur =
        (std::ranges::max(tags) + 1) * 3 <= tags.size() * 2 || table.times.front() == table.times.back();
    if (holds_any(table.columns[tag], known_tags) || (tag_word && value_word && tags_recur)) return form;
    const Rhythm rhythm(table.times, tags);
    if (rhythm.shared_stamps || (rhythm.regular && (rhythm.in_bursts || tag_word))) return form;
  }
  return std::nullopt;
}

}  // namespace andon::data
