#include "data/columns/tag_evidence.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <optional>
#include <unordered_map>

namespace andon::data {
namespace {

std::uint64_t bits_of(double cell) { return std::bit_cast<std::uint64_t>(cell); }

template <class Key, class KeyOf>
LineGroups numbered(std::size_t lines, KeyOf key_of) {
  std::unordered_map<Key, std::size_t> numbers;
  LineGroups groups{std::vector<std::size_t>(lines)};
  for (std::size_t line = 0; line < lines; ++line)
    groups.of_line[line] = numbers.try_emplace(key_of(line), numbers.size()).first->second;
  groups.count = numbers.size();
  return groups;
}

/// Sums for a group's regression of y on x, about its first pair.
struct PairSums {
  void add(double x, double y) {
    if (count++ == 0) origin = {x, y};
    x -= origin.first;
    y -= origin.second;
    sx += x, sy += y, xx += x * x, xy += x * y, yy += y * y;
  }
  double x_squares() const { return xx - sx * sx / count; }
  double y_squares() const { return yy - sy * sy / count; }
  double products() const { return xy - sx * sy / count; }

  std::pair<double, double> origin;
  double count = 0, sx = 0, sy = 0, xx = 0, xy = 0, yy = 0;
};

std::vector<PairSums> sums_of(const LineGroups& groups, std::span<const double> x, std::span<const double> y) {
  std::vector<PairSums> sums(groups.count);
  for (std::size_t line = 0; line < x.size(); ++line) {
    if (!std::isnan(x[line] + y[line])) sums[groups.of_line[line]].add(x[line], y[line]);
  }
  std::erase_if(sums, [](const PairSums& own) { return own.count == 0; });
  return sums;
}

/// How many of the intervals lie within a quarter of their median.
double steady_intervals(std::vector<double>& intervals) {
  if (intervals.empty()) return 0;
  std::ranges::sort(intervals);
  const double usual = intervals[intervals.size() / 2];
  return static_cast<double>(
      std::ranges::count_if(intervals, [&](double x) { return std::abs(x - usual) <= 0.25 * usual; }));
}

}  // namespace

LineGroups LineGroups::by(std::span<const double> cells) {
  return numbered<std::uint64_t>(cells.size(), [&](std::size_t line) { return bits_of(cells[line]); });
}

LineGroups LineGroups::by(std::span<const std::string> ids) {
  return numbered<std::string_view>(ids.size(), [&](std::size_t line) -> std::string_view { return ids[line]; });
}

LineGroups LineGroups::split_by(const LineGroups& other) const {
  return numbered<std::uint64_t>(of_line.size(),
                                 [&](std::size_t line) { return of_line[line] * other.count + other.of_line[line]; });
}

bool LineGroups::settles(std::span<const double> cells) const {
  std::vector<std::optional<std::uint64_t>> first(count);
  std::size_t exceptions = 0;
  for (std::size_t line = 0; line < cells.size() && exceptions * 100 <= cells.size(); ++line) {
    std::optional<std::uint64_t>& own = first[of_line[line]];
    if (!own) own = bits_of(cells[line]);
    exceptions += own != bits_of(cells[line]) ? 1 : 0;
  }
  return exceptions * 100 <= cells.size();
}

double LineGroups::repeats_within(const LineGroups& other) const {
  return 1 - static_cast<double>(split_by(other).count) / static_cast<double>(of_line.size());
}

double LineGroups::alternation(std::span<const double> cells, std::span<const std::size_t> order) const {
  std::vector<std::optional<std::uint64_t>> last(count);
  double changes = 0;
  for (const std::size_t line : order) {
    std::optional<std::uint64_t>& own = last[of_line[line]];
    changes += own && own != bits_of(cells[line]) ? 1 : 0;
    own = bits_of(cells[line]);
  }
  return changes / static_cast<double>(std::max<std::size_t>(order.size() - count, 1));
}

bool LineGroups::separates(std::span<const double> cells) const {
  constexpr double kApart = 10;  // the range of the groups' means, in their median deviation
  std::vector<double> means;
  std::vector<double> deviations;
  for (const PairSums& own : sums_of(*this, cells, cells)) {
    means.push_back(own.origin.first + own.sx / own.count);
    if (own.count > 1) deviations.push_back(std::sqrt(std::max(own.x_squares(), 0.0) / (own.count - 1)));
  }
  if (means.size() < 2 || deviations.empty()) return false;
  std::ranges::sort(deviations);
  return std::ranges::max(means) - std::ranges::min(means) > kApart * deviations[deviations.size() / 2];
}

bool LineGroups::derives(std::span<const double> cells, std::span<const double> values) const {
  return std::ranges::all_of(sums_of(*this, values, cells), [](const PairSums& own) {
    return own.products() * own.products() >= 0.9 * own.x_squares() * own.y_squares() &&
           (own.x_squares() > 0 || own.y_squares() == 0);
  });
}

TagRhythm::TagRhythm(std::span<const double> times, std::span<const std::size_t> order, const LineGroups& tags) {
  std::vector<double> latest(tags.count, NAN);
  std::vector<std::vector<double>> intervals(tags.count);
  std::vector<double> steps;
  double repeats = 0;
  double changes = 0;
  std::size_t blocks = 1;
  for (std::size_t i = 0; i < order.size(); ++i) {
    const double time = times[order[i]];
    const std::size_t tag = tags.of_line[order[i]];
    repeats += latest[tag] == time ? 1 : 0;
    if (time > latest[tag]) intervals[tag].push_back(time - latest[tag]);
    latest[tag] = time;
    if (i == 0) continue;
    steps.push_back(time - times[order[i - 1]]);
    changes += tag != tags.of_line[order[i - 1]] ? 1 : 0;
    blocks += tags.of_line[i] != tags.of_line[i - 1] ? 1 : 0;
  }
  const auto lines = static_cast<double>(order.size());
  interleaved = tags.count >= 2 && order.size() >= 2 * tags.count && repeats <= 0.1 * lines && changes >= 0.2 * lines;
  if (!interleaved) return;
  const auto share_of_steps = [&](double longest) {
    return static_cast<double>(std::ranges::count_if(steps, [&](double step) { return step <= longest; })) / lines;
  };
  sorted_by_tag = blocks == tags.count;
  shared_stamps = changes >= 0.4 * lines && share_of_steps(0) >= 0.4;
  double steady = 0;
  for (std::vector<double>& own : intervals) steady += steady_intervals(own);
  regular = changes >= 0.4 * lines && steady >= 0.8 * (lines - static_cast<double>(tags.count));
  const double mean_step = (times[order.back()] - times[order.front()]) / lines;
  in_bursts = share_of_steps(0.5 * mean_step) >= 0.45;
  uneven = share_of_steps(0.2 * mean_step) >= 0.15;
}

}  // namespace andon::data
