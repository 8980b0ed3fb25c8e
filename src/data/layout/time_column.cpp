#include "data/layout/time_column.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "core/text.hpp"
#include "data/cells/words.hpp"
#include "data/layout/number_style.hpp"

namespace andon::data {
namespace {

using Form = TimeColumn::Form;

constexpr std::size_t kEnoughToDismiss = 40;  // cells of a column, none of which is a time
constexpr std::size_t kMostOffsets = 3;       // in the sample of one clock

/// What the sample of one column holds.
struct Evidence {
  std::size_t filled = 0;
  std::size_t dates = 0;  // with or without a clock
  std::size_t clocks = 0;
  std::size_t stamps = 0;
  std::size_t off_midnight = 0;
  std::set<std::int16_t> offsets;
  std::vector<double> readings;  // of the stamps, else of the numbers
  Decimal decimal = Decimal::point;

  bool textual() const { return stamps * 2 > filled; }
  bool dated() const { return dates * 2 > filled; }
  bool clock_only() const { return textual() && !dated(); }
  bool date_only() const { return dated() && off_midnight == 0; }

  /// 60000 for six in the morning.
  bool clock_digits() const {
    const auto fits = [](double x) {
      return x >= 0 && x < 240000 && x == std::floor(x) && std::fmod(x, 100) < 60 && std::fmod(x, 10000) < 6000;
    };
    return !textual() && !readings.empty() && std::ranges::all_of(readings, fits) &&
           std::ranges::max(readings) >= 10000;
  }

  /// In one direction, but for a few steps such as the restarts of a file sorted by tag.
  bool runs_one_way() const {
    std::size_t rises = 0;
    std::size_t falls = 0;
    for (std::size_t i = 1; i < readings.size(); ++i) {
      rises += readings[i] > readings[i - 1] ? 1 : 0;
      falls += readings[i] < readings[i - 1] ? 1 : 0;
    }
    return std::min(rises, falls) * 8 <= rises + falls && (rises + falls > 0 || readings.size() == 1);
  }
};

Evidence gather(const Records& records, std::size_t column, bool numbers_count) {
  Evidence evidence;
  if (numbers_count) evidence.decimal = time_decimal(records, column);
  std::vector<double> numbers;
  for (const StoredRow& row : records.sample()) {
    const std::string_view cell = row.cell(column);
    if (cell.empty()) continue;
    if (++evidence.filled > kEnoughToDismiss && evidence.stamps == 0 && numbers.empty()) break;
    const auto number = parse_number(cell, evidence.decimal);
    if (number && numbers_count) numbers.push_back(*number);
    const auto stamp = !number || (numbers_count && all_digits(cell)) ? parse_stamp(cell) : std::nullopt;
    if (!stamp) continue;
    ++evidence.stamps;
    evidence.dates += stamp->has_date ? 1 : 0;
    evidence.clocks += stamp->has_clock ? 1 : 0;
    evidence.off_midnight += std::fmod(stamp->seconds, kSecondsPerDay) != 0 ? 1 : 0;
    evidence.offsets.insert(stamp->offset);
    evidence.readings.push_back(stamp->seconds);
  }
  // Some plain numbers spell a date by chance.
  if (numbers.size() > evidence.stamps)
    evidence = {.filled = evidence.filled, .readings = numbers, .decimal = evidence.decimal};
  return evidence;
}

bool are_spreadsheet_days(const Evidence& evidence, const std::string& name, std::optional<Clock> expected) {
  const auto recent = [](double day) { return day >= 29221 && day < 73051; };  // 1980 to 2100
  if (!std::ranges::all_of(evidence.readings, recent)) return false;
  if (expected) return expected == Clock::calendar;
  if (has_word(name, "date datetime datum fecha")) return true;
  if (has_word(name, "s sec secs seconds ms min minutes h hours elapsed")) return false;
  const auto [first, last] = std::ranges::minmax(evidence.readings);
  const auto long_fraction = [](double day) { return std::abs(day * 1e3 - std::round(day * 1e3)) > 1e-4; };
  return std::ranges::any_of(evidence.readings, long_fraction) && last - first < 3.0 * evidence.readings.size();
}

std::optional<TimeColumn> interpret(const Evidence& evidence, std::size_t column, const std::string& name,
                                    std::optional<Clock> expected) {
  if (evidence.textual())
    return TimeColumn{.column = column, .clock = evidence.dated() ? Clock::calendar : Clock::time_of_day};
  if (evidence.readings.size() * 2 <= evidence.filled) return std::nullopt;
  const auto epochs =
      std::ranges::count_if(evidence.readings, [](double x) { return epoch_units_per_second(x).has_value(); });
  TimeColumn time{.column = column, .decimal = evidence.decimal};
  if (static_cast<std::size_t>(epochs) * 10 >= evidence.readings.size() * 9 && expected != Clock::elapsed) {
    time.form = Form::epoch;
  } else if (are_spreadsheet_days(evidence, name, expected)) {
    time.form = Form::spreadsheet_days;
  } else {
    time.form = Form::elapsed;
    time.clock = Clock::elapsed;
  }
  return time;
}

/// Higher for a likelier time axis; 0 for none.
int merit(const TimeColumn& time, const Evidence& evidence, const std::string& name, std::size_t rows) {
  if (evidence.filled * 2 < rows) return 0;
  const bool named = named_like_time(name);
  if (time.form == Form::text && evidence.dated()) {
    return (evidence.clocks > 0 || time.clock_column ? 20 : 6) + (named ? 1 : 0);
  }
  if (time.form == Form::text) return named || evidence.runs_one_way() ? 4 : 0;
  if (time.form == Form::elapsed)
    return named && (evidence.runs_one_way() || has_word(name, "timestamp stamp")) ? 2 : 0;
  if (named) return 10;
  return time.form == Form::epoch && evidence.runs_one_way() && !named_like_id(name) &&
                 !has_word(name, "total count counter meter energy")
             ? 3
             : 0;
}

/// Joins a date to the nearest time of day, or the reverse.
void pair_up(TimeColumn& time, const std::vector<Evidence>& evidence, const std::vector<Heading>& headings,
             const TimeSpec* expected) {
  const Evidence& own = evidence[time.column];
  const bool whole_days = time.form == Form::spreadsheet_days &&
                          std::ranges::all_of(own.readings, [](double day) { return day == std::floor(day); });
  if (!own.date_only() && !own.clock_only() && !whole_days) return;
  for (const std::size_t other : {time.column + 1, time.column - 1, time.column + 2, time.column - 2}) {
    if (other >= evidence.size()) continue;
    if (own.clock_only() && evidence[other].date_only()) {
      time = {.column = other, .clock_column = time.column};
      return;
    }
    const bool digits = named_like_time(headings[other].name) && evidence[other].clock_digits() &&
                        !has_word(headings[other].name, "s sec ms elapsed");
    const bool is_expected = expected != nullptr && fold(headings[other].name) == fold(expected->clock_name);
    if (!own.clock_only() && (evidence[other].clock_only() || digits || is_expected)) {
      time.clock_column = other;
      return;
    }
  }
}

std::optional<Stamp> parse_clock(std::string_view cell) {
  if (!all_digits(cell) || cell.size() > 6) return parse_stamp(cell);
  const std::string six = std::string(6 - cell.size(), '0') + std::string(cell);
  return parse_stamp(six.substr(0, 2) + ":" + six.substr(2, 2) + ":" + six.substr(4));
}

}  // namespace

Stamp TimeColumn::read(const Row& row) const {
  const std::string_view cell = row.cells[column];
  if (const double seconds = row.number(column); !std::isnan(seconds))
    return {.seconds = seconds, .has_date = true, .has_clock = true};
  // Gateways of one plant may send text and epoch times side by side.
  const auto spelled = [&] {
    const auto parsed = parse_stamp(cell);
    return parsed && parsed->has_date == (clock == Clock::calendar) ? *parsed : Stamp();
  };
  Stamp stamp = form == Form::text ? spelled() : Stamp();
  if (const auto number = std::isnan(stamp.seconds) ? parse_number(cell, decimal) : std::nullopt) {
    const auto units = clock == Clock::calendar ? epoch_units_per_second(*number) : std::nullopt;
    if (form == Form::elapsed) stamp.seconds = *number;
    if (form == Form::spreadsheet_days && *number > 1 && *number < 1e6) stamp.seconds = from_spreadsheet_days(*number);
    if (units) stamp.seconds = *number / *units;
  } else if (form != Form::text && clock == Clock::calendar) {
    stamp = spelled();
  }
  if (clock_column && !std::isnan(stamp.seconds)) {
    const auto of_day = parse_clock(row.cells[*clock_column]);
    if (!of_day || of_day->has_date) return {};
    stamp.seconds += of_day->seconds;
    stamp.has_clock = true;
    stamp.offset = static_cast<std::int16_t>(stamp.offset + of_day->offset);
  }
  if (has_periods) stamp.seconds += 60 * std::exchange(stamp.offset, 0);
  return stamp;
}

bool holds_stamps(const Records& records, std::size_t column) { return gather(records, column, false).textual(); }

bool holds_durations(const Records& records, std::size_t column) {
  Evidence evidence;
  for (const StoredRow& row : records.sample()) {
    if (row.cell(column).empty()) continue;
    if (++evidence.filled > kEnoughToDismiss && evidence.readings.empty()) return false;
    if (const auto seconds = parse_duration(row.cell(column))) evidence.readings.push_back(*seconds);
  }
  return evidence.readings.size() * 2 > evidence.filled && !evidence.runs_one_way();
}

std::optional<TimeColumn> find_time_column(const Records& records, const std::vector<bool>& free,
                                           std::optional<std::size_t> named, const TimeSpec* expected) {
  const std::vector<Heading>& headings = records.headings();
  const auto first_free = static_cast<std::size_t>(std::ranges::find(free, true) - free.begin());
  std::vector<Evidence> evidence(headings.size());
  for (std::size_t i = 0; i < headings.size(); ++i) {
    if (!free[i]) continue;
    const std::string& name = headings[i].name;
    const bool hinted = i == named || named_like_time(name) || has_word(name, "time date timestamp ts at");
    evidence[i] = gather(records, i, hinted || i == first_free);
    // Eight digits under no such name are more likely a lot or a serial number.
    if (!hinted && evidence[i].clocks == 0 && evidence[i].textual()) evidence[i] = gather(records, i, false);
  }
  std::optional<TimeColumn> best;
  int best_merit = 0;
  for (std::size_t i = 0; i < headings.size(); ++i) {
    if (named && i != named) continue;
    auto time = interpret(evidence[i], i, headings[i].name,
                          expected != nullptr ? std::optional(expected->clock) : std::nullopt);
    if (!time) continue;
    pair_up(*time, evidence, headings, expected);
    time->has_periods = evidence[time->clock_column.value_or(time->column)].offsets.size() > kMostOffsets;
    if (named) return time;
    const int own = merit(*time, evidence[time->column], headings[time->column].name, records.sample().size());
    if (own > best_merit) best = time;
    best_merit = std::max(best_merit, own);
  }
  return best;
}

}  // namespace andon::data
