#include "engine/calendar.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "numeric/statistics.hpp"

namespace andon {
namespace {

using Timetable = Calendar::Timetable;

constexpr double kSlotSeconds = 1800;
constexpr std::size_t kDaySlots = 48;
constexpr std::size_t kWeekSlots = 7 * kDaySlots;
constexpr std::size_t kSlotsAside = 2;  // which a band also covers, for a late start or a change of the clocks
constexpr double kBandShare = 0.1;      // of the readings, on each side of a band
constexpr std::size_t kLeastDays = 7;
// These are shares of the swing, which is the distance from the lowest band to the highest.
constexpr double kMarginSwings = 0.4;
constexpr double kNearSwings = 0.1;
// Of the held-out readings, so many may be mistimed, as on a holiday, and so many may not be near their band.
constexpr double kMostMistimed = 0.02;
constexpr double kMostNotNear = 0.1;

/// Half hours since 1970. The week that they repeat in begins on a Thursday, which does not matter.
std::int64_t half_hour_of(double time) {
  return static_cast<std::int64_t>(std::clamp(std::floor(time / kSlotSeconds), 0.0, 1e15));
}

std::size_t slot_of(double time) { return static_cast<std::size_t>(half_hour_of(time)) % kWeekSlots; }

/// Calls `visit` with each slot of a cycle that lies near `slot`.
template <class Visit>
void near_slots(std::size_t slot, std::size_t cycle, Visit visit) {
  for (std::size_t step = 0; step <= 2 * kSlotsAside; ++step) visit((slot + cycle + step - kSlotsAside) % cycle);
}

struct SlotReading {
  std::size_t half_hour;
  double value;
};

/// `cycle` is a day or a week, in slots. The margin is not positive unless some bands lie apart.
Timetable timetable_of(std::span<const SlotReading> readings, std::size_t cycle) {
  std::vector<std::vector<double>> by_slot(cycle);
  for (const auto [half_hour, value] : readings) by_slot[half_hour % cycle].push_back(value);
  Timetable timetable{.lows = std::vector<double>(kWeekSlots, NAN),
                      .highs = std::vector<double>(kWeekSlots, NAN),
                      .least = HUGE_VAL,
                      .most = -HUGE_VAL};
  double highest_low = -HUGE_VAL;
  double lowest_high = HUGE_VAL;
  std::vector<std::pair<double, double>> bands;
  bands.reserve(cycle);
  for (std::vector<double>& values : by_slot)
    bands.emplace_back(quantile(values, kBandShare), quantile(values, 1 - kBandShare));
  for (std::size_t slot = 0; slot < cycle; ++slot) {
    double low = NAN;
    double high = NAN;
    near_slots(slot, cycle, [&](std::size_t near) {
      low = std::fmin(low, bands[near].first);
      high = std::fmax(high, bands[near].second);
    });
    for (std::size_t same = slot; same < kWeekSlots; same += cycle) {
      timetable.lows[same] = low;
      timetable.highs[same] = high;
    }
    timetable.least = std::fmin(timetable.least, low);
    timetable.most = std::fmax(timetable.most, high);
    highest_low = std::fmax(highest_low, low);
    lowest_high = std::fmin(lowest_high, high);
  }
  timetable.margin = kMarginSwings * (highest_low - lowest_high);
  return timetable;
}

/// Whether the bands from every other day or week hold for those between them.
bool keeps_timetable(std::span<const SlotReading> readings, std::size_t cycle) {
  std::array<std::vector<SlotReading>, 2> halves;
  for (const SlotReading& reading : readings)
    halves[(reading.half_hour - readings[0].half_hour) / cycle % 2].push_back(reading);
  double judged = 0;
  double mistimed = 0;
  double not_near = 0;
  for (std::size_t half = 0; half < 2; ++half) {
    const Timetable timetable = timetable_of(halves[half], cycle);
    if (!(timetable.margin > 0)) return false;
    for (const auto [half_hour, value] : halves[1 - half]) {
      const std::size_t slot = half_hour % kWeekSlots;
      if (std::isnan(timetable.lows[slot])) continue;
      const double margins = std::max(timetable.lows[slot] - value, value - timetable.highs[slot]) / timetable.margin;
      ++judged;
      mistimed += margins >= 1 ? 1 : 0;
      not_near += margins * kMarginSwings > kNearSwings ? 1 : 0;
    }
  }
  return judged > 0.9 * static_cast<double>(readings.size()) && mistimed <= kMostMistimed * judged &&
         not_near <= kMostNotNear * judged;
}

std::optional<Timetable> timetable_for(const Table& table, std::size_t column, std::span<const std::size_t> rows) {
  std::vector<SlotReading> readings;
  for (const std::size_t row : rows) {
    const double value = table.values[column][row];
    if (!std::isnan(value)) readings.push_back({static_cast<std::size_t>(half_hour_of(table.times[row])), value});
  }
  if (readings.empty() || readings.back().half_hour + kDaySlots < readings[0].half_hour + kLeastDays * kDaySlots)
    return std::nullopt;
  for (const std::size_t cycle : {kWeekSlots, kDaySlots}) {
    if (!keeps_timetable(readings, cycle)) continue;
    Timetable timetable = timetable_of(readings, cycle);
    timetable.column = column;
    if (timetable.margin > 0) return timetable;
  }
  return std::nullopt;
}

bool has_no_measurement(const Table& table, std::size_t row) {
  bool has_numbers = false;
  for (std::size_t column = 0; column < table.values.size(); ++column) {
    if (table.schema.columns[column].type == ColumnType::category) continue;
    const double value = table.values[column][row];
    if (!std::isnan(value) || is_same_value(value, kOverRange) || is_same_value(value, kUnderRange)) return false;
    has_numbers = true;
  }
  return has_numbers;
}

/// The slots that are near one which was blank at least twice, and on most days or in most weeks.
std::vector<std::uint32_t> blank_slots_of(const Table& table, std::span<const std::size_t> rows) {
  std::vector<bool> is_usual(kWeekSlots);
  for (const std::size_t cycle : {kDaySlots, kWeekSlots}) {
    std::vector<std::size_t> seen(cycle);
    std::vector<std::size_t> blank(cycle);
    for (const std::size_t row : rows) {
      const std::size_t slot = slot_of(table.times[row]) % cycle;
      ++seen[slot];
      blank[slot] += has_no_measurement(table, row) ? 1 : 0;
    }
    for (std::size_t slot = 0; slot < kWeekSlots; ++slot) {
      if (blank[slot % cycle] >= 2 && 2 * blank[slot % cycle] > seen[slot % cycle])
        near_slots(slot, kWeekSlots, [&](std::size_t near) { is_usual[near] = true; });
    }
  }
  std::vector<std::uint32_t> slots;
  for (std::uint32_t slot = 0; slot < kWeekSlots; ++slot) {
    if (is_usual[slot]) slots.push_back(slot);
  }
  // Rows that are blank at all hours follow no timetable.
  return slots.size() < kWeekSlots ? slots : std::vector<std::uint32_t>();
}

}  // namespace

double Calendar::Timetable::excess(std::size_t slot, double reading) const {
  reading = std::clamp(reading, least, most);
  if (reading < lows[slot]) return reading - lows[slot];
  return reading > highs[slot] ? reading - highs[slot] : 0;
}

Calendar::Calendar(const Table& table, std::span<const std::size_t> rows, const Context& ctx) {
  if (table.times.empty() || !table.schema.time || table.schema.time->clock != Clock::calendar) return;
  std::vector<std::size_t> firsts;  // of each half hour
  for (const std::size_t row : rows) {
    if (firsts.empty() || half_hour_of(table.times[row]) > half_hour_of(table.times[firsts.back()]))
      firsts.push_back(row);
  }
  blank_slots_ = blank_slots_of(table, firsts);
  std::vector<std::optional<Timetable>> found(table.values.size());
  parallel_each(ctx, found.size(), [&](std::size_t column) {
    if (table.schema.columns[column].type == ColumnType::number) found[column] = timetable_for(table, column, firsts);
  });
  for (std::optional<Timetable>& timetable : found) {
    if (timetable) timetables_.push_back(std::move(*timetable));
  }
}

std::optional<Calendar::Mistimed> Calendar::judge(const Table& table, std::size_t row) const {
  if (timetables_.empty() || table.times.empty() || std::isnan(table.times[row])) return std::nullopt;
  const std::size_t slot = slot_of(table.times[row]);
  std::optional<Mistimed> worst;
  for (const Timetable& timetable : timetables_) {
    const double margins = timetable.excess(slot, table.values[timetable.column][row]) / timetable.margin;
    const auto score = static_cast<float>(std::min(4 * std::abs(margins) - 2, 1e6));
    if (score >= (worst ? worst->score : 2)) worst = {timetable.column, score, margins < 0};
  }
  return worst;
}

bool Calendar::is_usual_blank(const Table& table, std::size_t row) const {
  return !blank_slots_.empty() && !table.times.empty() && !std::isnan(table.times[row]) &&
         has_no_measurement(table, row) && std::ranges::binary_search(blank_slots_, slot_of(table.times[row]));
}

void Calendar::save(Writer out) const {
  out.array("blank_slots", blank_slots_);
  for (const Timetable& timetable : timetables_) {
    Writer saved = out.append("timetables");
    saved.count("column", timetable.column);
    saved.array("lows", timetable.lows);
    saved.array("highs", timetable.highs);
    saved.number("least", timetable.least);
    saved.number("most", timetable.most);
    saved.number("margin", timetable.margin);
  }
}

Calendar::Calendar(const Reader& in, std::size_t columns) : blank_slots_(in.array<std::uint32_t>("blank_slots")) {
  Reader::require(std::ranges::is_sorted(blank_slots_), "blank_slots");
  for (const Reader& saved : in.list("timetables")) {
    const Timetable& timetable = timetables_.emplace_back(Timetable{
        saved.count("column"), saved.array<double>("lows", kWeekSlots), saved.array<double>("highs", kWeekSlots),
        saved.number("least"), saved.number("most"), saved.number("margin")});
    Reader::require(timetable.column < columns && timetable.least <= timetable.most && timetable.margin > 0,
                    "timetables");
  }
}

}  // namespace andon
