#include "data/columns/number_kinds.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <set>
#include <vector>

#include "data/cells/words.hpp"

namespace andon::data {
namespace {

constexpr std::size_t kLeastRises = 10;
constexpr std::size_t kRisesPerFall = 20;
constexpr std::size_t kRisesPerSlip = 100;  // a fall that is neither a reset, a rollover nor a wrong reading
constexpr double kRolloverRises = 10;       // usual ones, by which a rollover's fall may miss the register's size
constexpr std::size_t kLongestDropout = 100;
constexpr double kRecoveryRises = 20;

constexpr std::size_t kSectors = 36;
constexpr double kStrayShare = 0.002;     // of the readings, which may lie near the seam
constexpr double kNearEnd = 0.05;         // of a turn
constexpr std::size_t kLeastNearEnd = 5;  // different readings

/// Whether a fall is the size of a binary register or of a row of dials.
bool is_rollover(double fall, double usual_rise) {
  const auto is_near = [&](double size) {
    return std::abs(size - fall) <= std::min(kRolloverRises * usual_rise, size / 10);
  };
  return is_near(std::exp2(std::round(std::log2(fall)))) || is_near(std::pow(10, std::round(std::log10(fall))));
}

/// Whether the fall to `readings[at]` is from or to a wrong reading, after which the count goes on.
bool is_wrong_reading(std::span<const double> readings, std::size_t at, double usual_rise) {
  const double before = readings[at - 1];
  if (at > 1 && readings[at] >= readings[at - 2] && before - readings[at] > kRecoveryRises * usual_rise) return true;
  const auto later = readings.subspan(at, std::min(kLongestDropout, readings.size() - at));
  const auto next = std::ranges::find_if(later, [&](double value) { return value != readings[at]; });
  return next != later.end() && *next >= before && before - readings[at] > kRecoveryRises * usual_rise;
}

bool find_counter(std::span<const double> readings, bool timed, ColumnSpec& spec) {
  std::vector<double> rises;
  std::vector<std::size_t> falls;
  for (std::size_t i = 1; i < readings.size() && falls.size() * kRisesPerFall <= readings.size(); ++i) {
    if (readings[i] > readings[i - 1]) rises.push_back(readings[i] - readings[i - 1]);
    if (readings[i] < readings[i - 1]) falls.push_back(i);
  }
  const bool named = has_word(spec.name,
                              "total totaliser totalizer counter count cum cumulative accumulated kwh mwh wh "
                              "energy meter odometer hours runtime cycles zähler");
  const auto steps = static_cast<double>(readings.size() - 1);
  if (rises.size() < kLeastRises || falls.size() * kRisesPerFall > rises.size() ||
      rises.size() < (named ? 0.05 : 0.2) * steps)
    return false;
  const auto middle = rises.begin() + std::ssize(rises) / 2;
  std::ranges::nth_element(rises, middle);
  const double usual = *middle;

  std::size_t slips = 0;
  bool resets = false;
  bool rolls_over = false;
  for (const std::size_t at : falls) {
    if (is_wrong_reading(readings, at, usual)) continue;
    const bool is_reset = readings[at] >= 0 && readings[at] <= readings[at - 1] / 4;
    const bool rolled = is_rollover(readings[at - 1] - readings[at], usual);
    resets = resets || (is_reset && !rolled);
    rolls_over = rolls_over || rolled;
    slips += is_reset || rolled ? 0 : 1;
  }
  if (slips * kRisesPerSlip > (named ? rises.size() : 0)) return false;
  const auto negatives =
      static_cast<std::size_t>(std::ranges::count_if(readings, [](double value) { return value < 0; }));
  if (negatives > falls.size() && !named && !rolls_over) return false;

  // The steps between sorted measurements vary as much as their mean, or many are nothing.
  double sum = 0;
  double squares = 0;
  for (const double rise : rises) {
    sum += rise;
    squares += rise * rise;
  }
  const bool steady = rises.size() >= 0.9 * steps && squares * rises.size() < 1.4 * sum * sum;
  if (!timed && !named && !steady) return false;
  spec.type = ColumnType::counter;
  spec.usual_rise = usual;
  spec.resets = resets;
  return true;
}

struct AngleScale {
  double origin;
  double turn;
};

/// Whether the readings crowd both ends of the scale, as no measurement with just that range would.
bool reaches_both_ends(std::span<const double> readings, AngleScale scale) {
  std::array<std::set<double>, 2> near;
  for (const double value : readings) {
    const double place = (value - scale.origin) / scale.turn;
    std::set<double>& end = near[place < 0.5 ? 0 : 1];
    if (std::min(place, 1 - place) < kNearEnd && end.size() < kLeastNearEnd) end.insert(value);
  }
  const auto [least, most] = std::ranges::minmax(readings);
  return most - least > (1 - kNearEnd / 5) * scale.turn && std::min(near[0].size(), near[1].size()) == kLeastNearEnd;
}

/// The middle of the widest run of sectors that hardly hold a reading, as a share of a turn; negative if none is wide.
double emptiest_place(std::span<const double> readings, AngleScale scale) {
  std::array<std::size_t, kSectors> counts{};
  for (const double value : readings)
    ++counts[static_cast<std::size_t>(std::max(0.0, value - scale.origin) / scale.turn * kSectors) % kSectors];
  std::size_t widest = kSectors / 4 - 1;
  double middle = -1;
  for (std::size_t first = 0; first < kSectors; ++first) {
    std::size_t width = 0;
    for (std::size_t held = 0; width < kSectors; ++width) {
      held += counts[(first + width) % kSectors];
      if (held > kStrayShare * readings.size()) break;
    }
    if (width <= widest) continue;
    widest = width;
    middle = std::fmod((first + width / 2.0) / kSectors, 1);
  }
  return middle;
}

void find_angle(std::vector<double>& readings, bool timed, ColumnSpec& spec) {
  constexpr double kPi = std::numbers::pi;
  constexpr double kRounded = 1e-3;  // of a turn
  const bool in_radians = spec.unit == "rad" || has_word(spec.name, "rad radians");
  const bool may_be_angle = spec.unit.empty() || listed(ascii_lower(spec.unit), "° º deg degree degrees grad rad");
  const bool named = has_word(spec.name, "angle azimuth heading direction dir yaw winkel richtung windrichtung ángulo");
  const auto [least, most] = std::ranges::minmax(readings);
  for (const AngleScale scale : {AngleScale{0, 2 * kPi}, {-kPi, 2 * kPi}, {0, 360}, {-180, 360}}) {
    const double slack = kRounded * scale.turn;
    if (!may_be_angle || least < scale.origin - slack || most > scale.origin + scale.turn + slack) continue;
    const bool wraps = reaches_both_ends(readings, scale);
    if (!wraps && (!named || in_radians != (scale.turn < 360))) continue;
    const double seam = emptiest_place(readings, scale);
    if (seam < 0) {
      if (!named || !wraps || !timed) return;
      spec.type = ColumnType::angle;
      spec.turn = scale.turn;
      return;
    }
    // Most readings keep their value.
    const double border = scale.origin + seam * scale.turn;
    const auto above = std::ranges::count_if(readings, [&](double value) { return value >= border; });
    spec.turn = scale.turn;
    spec.seam = 2 * above > std::ssize(readings) ? border : border - scale.turn;
    return;
  }
}

}  // namespace

double unwrapped(double value, const ColumnSpec& spec) {
  const bool is_on_scale = value >= -0.501 * spec.turn && value <= 1.001 * spec.turn;
  if (spec.turn == 0 || spec.type != ColumnType::number || !is_on_scale) return value;
  return value - spec.turn * std::floor((value - spec.seam) / spec.turn);
}

void find_number_kind(std::span<double> values, bool timed, ColumnSpec& spec) {
  std::vector<double> readings(values.begin(), values.end());
  std::erase_if(readings, [](double value) { return std::isnan(value); });
  if (readings.empty() || find_counter(readings, timed, spec)) return;
  find_angle(readings, timed, spec);
  if (spec.turn == 0) return;
  for (double& value : values) value = unwrapped(value, spec);
  for (double& value : readings) value = unwrapped(value, spec);
  spec.low = std::ranges::min(readings);
  spec.high = std::ranges::max(readings);
}

}  // namespace andon::data
