#include "data/pivot.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "data/table.hpp"

namespace andon {
namespace {

constexpr double kAbsent = std::numeric_limits<double>::quiet_NaN();

}  // namespace

std::optional<Pivot::Instant> Pivot::add(double time, std::size_t tag, double value, std::string_view item) {
  const bool reported = tag < stamps_.size() && !std::isnan(stamps_[tag]);
  if (reported && stamps_[tag] == time && item == open_.item && is_same_value(open_.values[tag], value))
    return std::nullopt;
  std::optional<Instant> complete;
  if (reported || item != open_.item || (item.empty() && (time - first_ > tolerance_ || time < last_)))
    complete = flush();
  if (stamps_.empty()) first_ = time;
  open_.item = item;
  at_last_ = time == last_ ? at_last_ + 1 : 1;
  last_ = time;
  if (at_last_ > at_time_) {
    at_time_ = at_last_;
    open_.time = time;
  }
  if (tag >= stamps_.size()) {
    stamps_.resize(tag + 1, kAbsent);
    open_.values.resize(tag + 1, kUnreported);
  }
  stamps_[tag] = time;
  open_.values[tag] = value;
  return complete;
}

std::optional<Pivot::Instant> Pivot::flush() {
  if (stamps_.empty()) return std::nullopt;
  stamps_.clear();
  at_last_ = 0;
  at_time_ = 0;
  return std::exchange(open_, {});
}

bool Pivot::awaits_tags(std::size_t count) const {
  return !open_.item.empty() &&
         std::cmp_less(std::ranges::count_if(stamps_, [](double stamp) { return !std::isnan(stamp); }), count);
}

void Pivot::save(Writer out) const {
  out.number("tolerance", tolerance_);
  out.number("time", open_.time);
  out.array("values", open_.values);
  out.array("stamps", stamps_);
  out.number("first", first_);
  out.number("last", last_);
  out.count("at_last", at_last_);
  out.count("at_time", at_time_);
  out.text("item", open_.item);
}

Pivot Pivot::load(const Reader& in) {
  Pivot pivot(in.number("tolerance"));
  pivot.open_ = {.time = in.number("time"), .values = in.array<double>("values")};
  pivot.stamps_ = in.array<double>("stamps", pivot.open_.values.size());
  pivot.first_ = in.number("first");
  pivot.last_ = in.number("last");
  pivot.at_last_ = in.count("at_last");
  pivot.at_time_ = in.count("at_time");
  if (in.has("item")) pivot.open_.item = in.text("item");
  return pivot;
}

std::size_t count_pivoted_rows(std::span<const double> times, std::span<const std::size_t> tags, double tolerance) {
  std::vector<std::pair<std::size_t, double>> seen(
      tags.empty() ? 0 : std::ranges::max(tags) + 1);  // each tag's last row and time
  std::size_t rows = 0;
  double first = 0;
  for (std::size_t i = 0; i < times.size(); ++i) {
    auto& [row, time] = seen[tags[i]];
    if (i == 0 || times[i] - first > tolerance || times[i] < times[i - 1] || (row == rows && time != times[i])) {
      ++rows;
      first = times[i];
    }
    row = rows;
    time = times[i];
  }
  return rows;
}

double pivot_tolerance(std::span<const double> times, std::span<const std::size_t> tags) {
  constexpr double kOneRound = 60;  // for a file in which no tag reports twice
  if (times.empty()) return kOneRound;
  const std::size_t tag_count = std::ranges::max(tags) + 1;
  std::vector<double> latest(tag_count, kAbsent);
  std::vector<double> intervals;
  std::vector<std::ptrdiff_t> sharing(tag_count);  // readings that share their stamp, less those that do not
  double least_step = HUGE_VAL;
  for (std::size_t i = 0; i < times.size(); ++i) {
    if (times[i] > latest[tags[i]]) intervals.push_back(times[i] - latest[tags[i]]);
    latest[tags[i]] = times[i];
    const bool shared = (i > 0 && times[i - 1] == times[i]) || (i + 1 < times.size() && times[i + 1] == times[i]);
    sharing[tags[i]] += shared ? 1 : -1;
    if (i > 0 && times[i] > times[i - 1]) least_step = std::min(least_step, times[i] - times[i - 1]);
  }
  if (intervals.empty()) return kOneRound;
  const auto short_one = intervals.begin() + static_cast<std::ptrdiff_t>(intervals.size() / 20);
  std::ranges::nth_element(intervals, short_one);
  const double period = std::min(*short_one, 1e300);

  const auto rows = [&](double tolerance) { return count_pivoted_rows(times, tags, tolerance); };
  const double narrow = 0.45 * period;
  const double wide = period * (1 - 0.5 / static_cast<double>(tag_count));
  const std::size_t narrow_rows = rows(narrow);
  const bool shared_stamps = std::ranges::min(sharing) >= 0 && narrow_rows * 10 >= rows(0) * 9;
  if (shared_stamps) return std::min(narrow, 0.45 * least_step);
  return rows(wide) == narrow_rows ? narrow : wide;
}

}  // namespace andon
