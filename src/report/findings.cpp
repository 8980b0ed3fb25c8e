#include "report/findings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

#include "core/text.hpp"
#include "engine/detector_model.hpp"
#include "numeric/statistics.hpp"
#include "report/words.hpp"

namespace andon::report {
namespace {

constexpr std::size_t kRowsBefore = 30;  // that tell the level at which an event found the sensor
constexpr std::size_t kFlatRows = 10;
constexpr double kOftenOutside = 0.1;  // healthy data leaves its band in 1% of rows
constexpr double kRareLevel = 0.05;

std::vector<double> readings_between(const RunResult& result, std::size_t column, std::size_t begin, std::size_t end) {
  std::vector<double> values = profiled_values(result.scored, column, begin, end, result.profile.time_step);
  std::erase_if(values, [](double value) { return std::isnan(value); });
  return values;
}

double median(std::vector<double> values) {
  if (values.empty()) return NAN;
  const auto middle = values.begin() + static_cast<std::ptrdiff_t>(values.size() / 2);
  std::ranges::nth_element(values, middle);
  return *middle;
}

/// Gives enough digits for the band, and for `value` to read as outside it if it is.
double scale_for(double value, double low, double high) {
  const double beyond = std::max(low - value, value - high);
  if (high <= low) return std::max(beyond, 0.0) / 10;
  return beyond > 0 ? std::min(high - low, 5 * beyond) : high - low;
}

std::string beyond_range(double mark) { return is_same_value(mark, kOverRange) ? "over its range" : "under its range"; }

/// Of an event within chance it cannot be said that anything changed.
std::string relation_changed(const RunResult& result, const Event& event) {
  if (!event.beyond_chance) return "";
  return result.scored.schema.columns.size() > 1 ? ", so what changed is its behaviour or its relation to the others"
                                                 : ", so what changed is its behaviour over time";
}

std::string category_symptom(const RunResult& result, const Event& event, std::size_t column,
                             std::span<const double> values) {
  const ColumnSpec& spec = result.scored.schema.columns[column];
  const auto shares = [&](std::span<const double> indices) {
    std::vector<double> share(spec.levels.size());
    for (const double index : indices) {
      if (index < static_cast<double>(share.size())) share[static_cast<std::size_t>(index)] += 1.0 / indices.size();
    }
    return share;
  };
  const std::vector<double> now = shares(values);
  const std::vector<double> before = shares(result.healthy.values[column]);
  std::size_t grown = 0;
  for (std::size_t index = 1; index < now.size(); ++index) {
    if (now[index] - before[index] > now[grown] - before[grown]) grown = index;
  }
  if (now.empty() || now[grown] <= before[grown] || before[grown] > kRareLevel) {
    return fmt::format("kept mostly to its {} values{}", normal_word(result), relation_changed(result, event));
  }
  const std::string name = level(spec, static_cast<double>(grown));
  if (before[grown] == 0) return fmt::format("read {}, which no {} row does", name, normal_word(result));
  return fmt::format("read {}, as only {} of {} rows do", name, percent(before[grown]), normal_word(result));
}

class Band {
 public:
  Band(const RunResult& result, std::size_t column)
      : profile_(result.profile.columns[column]), normal_(normal_word(result)), unit_(profile_.unit) {
    if (profile_.type == ColumnType::counter) unit_ += unit_.empty() ? "per row" : " per row";
  }

  /// Returns -1 below the band, 1 above it and 0 inside. The slack absorbs the rounding in a counter's steps.
  int side(double value) const {
    const double slack = profile_.type == ColumnType::counter ? 1e-6 * std::abs(value) : 0;
    if (value + slack < profile_.band_low) return -1;
    return value - slack > profile_.band_high ? 1 : 0;
  }
  bool far_outside(double value) const {
    const double margin = (profile_.band_high - profile_.band_low) / 4;
    return side(value) != 0 && (value < profile_.band_low - margin || value > profile_.band_high + margin);
  }
  std::string amount(double value) const { return with_unit(figure(value, scale(value)), unit_); }
  /// Gives words such as "31 to 33", to the same digits as `beside`.
  std::string limits(double beside) const { return range(profile_.band_low, profile_.band_high, scale(beside), ""); }
  /// Gives words such as "healthy range of 31 to 33".
  std::string text(double beside) const {
    const std::string figures = limits(beside);
    return normal_ + (figures.find(' ') == std::string::npos ? " value of " : " range of ") + figures;
  }

 private:
  double scale(double value) const { return scale_for(value, profile_.band_low, profile_.band_high); }

  const ColumnProfile& profile_;
  std::string normal_;
  std::string unit_;
};

/// The words are empty unless the readings leave the band often or far.
std::string excursion(const Band& band, std::span<const double> values) {
  const auto [least, most] = std::ranges::minmax(values);
  const auto leaves = [&](int side, double extreme) {
    const auto count = std::ranges::count_if(values, [&](double value) { return band.side(value) == side; });
    return count > 0 && (count >= kOftenOutside * values.size() || band.far_outside(extreme));
  };
  const bool dips = leaves(-1, least);
  const bool peaks = leaves(1, most);
  if (dips && peaks) {
    return fmt::format("swung between {} and {}, beyond its {}", band.amount(least), band.amount(most),
                       band.text(most));
  }
  if (dips) return fmt::format("dipped as low as {}, below its {}", band.amount(least), band.text(least));
  if (peaks) return fmt::format("peaked as high as {}, above its {}", band.amount(most), band.text(most));
  return "";
}

/// Empty unless the readings are usual ones, and in most of the event's rows not for their time.
std::string mistimed_symptom(const RunResult& result, const Event& event, std::size_t column) {
  std::vector<double> values;
  bool is_below = false;
  for (std::size_t row = event.start.position; result.model && row <= event.end.position; ++row) {
    const auto mistimed = result.model->calendar.judge(result.scored, row);
    if (!mistimed || mistimed->column != column) continue;
    values.push_back(result.scored.values[column][row]);
    is_below = mistimed->is_below;
  }
  const Band band(result, column);
  if (2 * values.size() < event.alarms || values.empty() || band.far_outside(median(values))) return "";
  return fmt::format("read about {}, which is {} for that time of the week", band.amount(median(values)),
                     is_below ? "low" : "high");
}

std::string number_symptom(const RunResult& result, const Event& event, std::size_t column,
                           const std::vector<double>& values) {
  const ColumnProfile& profile = result.profile.columns[column];
  const Band band(result, column);
  const double middle = median(values);
  if (std::isnan(profile.band_low)) {
    return fmt::format("read about {}, with no {} reading to compare", figure(middle), normal_word(result));
  }
  if (const int side = band.side(middle); side != 0) {
    // A wandering sensor may have left its band long before, and then it did not fall or rise from there.
    const std::size_t start = event.start.position;
    const double before = median(readings_between(result, column, start - std::min(start, kRowsBefore), start));
    const double edge = side < 0 ? profile.band_low : profile.band_high;
    if (band.side(before) == side && side * (before - edge) > side * (middle - edge) / 2) {
      return fmt::format("read about {}, {} its {}, as it did just before", band.amount(middle),
                         side < 0 ? "below" : "above", band.text(middle));
    }
    return fmt::format("{} to about {} from a {} {}", side < 0 ? "fell" : "rose", band.amount(middle),
                       normal_word(result), band.limits(middle));
  }
  if (std::string left = excursion(band, values); !left.empty()) return left;

  const auto [least, most] = std::ranges::minmax(values);
  if (least == most && values.size() >= kFlatRows && profile.deviation > 0) {
    return fmt::format("held flat at {}, within its {}", band.amount(middle), band.text(middle));
  }
  const char* within = band.side(least) == 0 && band.side(most) == 0 ? "within" : "mostly within";
  const double mean = std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
  if (std::abs(mean - profile.mean) > 1.5 * profile.deviation && profile.deviation > 0 && !profile.wandering) {
    return fmt::format("ran {}, averaging {} against {} normally, though {} its {}",
                       mean < profile.mean ? "low" : "high", band.amount(mean), band.amount(profile.mean), within,
                       band.text(mean));
  }
  return fmt::format("stayed {} its {}{}", within, band.text(middle), relation_changed(result, event));
}

}  // namespace

std::vector<const Event*> strongest(std::span<const Event> events, std::size_t most) {
  std::vector<const Event*> ranked;
  ranked.reserve(events.size());
  for (const Event& event : events) ranked.push_back(&event);
  const auto kept = ranked.begin() + static_cast<std::ptrdiff_t>(std::min(most, ranked.size()));
  std::ranges::partial_sort(ranked, kept, {}, [](const Event* event) {
    return std::tuple(!event->beyond_chance, -static_cast<double>(event->alarms) * event->peak_score,
                      event->start.position);
  });
  ranked.erase(kept, ranked.end());
  return ranked;
}

std::string normal_word(const RunResult& result) {
  return !result.profile.detects() || result.profile.task_type == kUnsupervised ? "usual" : "healthy";
}

std::string symptom(const RunResult& result, const Event& event, std::size_t column) {
  const std::vector<double> values = readings_between(result, column, event.start.position, event.end.position + 1);
  const auto cells = std::span(result.scored.values[column])
                         .subspan(event.start.position, event.end.position - event.start.position + 1);
  for (const double mark : {kOverRange, kUnderRange}) {
    const auto count = std::ranges::count_if(cells, [&](double cell) { return is_same_value(cell, mark); });
    if (count > 0)
      return fmt::format("was {} in {}", beyond_range(mark), counted(static_cast<std::size_t>(count), "row"));
  }
  if (values.empty()) return "gave no readings";
  const ColumnSpec& spec = result.scored.schema.columns[column];
  if (spec.type == ColumnType::category) return category_symptom(result, event, column, values);
  if (std::string mistimed = mistimed_symptom(result, event, column); !mistimed.empty()) return mistimed;
  std::string course = number_symptom(result, event, column, values);
  if (spec.type != ColumnType::counter) return course;
  // A counter is judged by its steps, which must not pass for its readings.
  const std::vector<double> own = readings(cells);
  const double scale = std::abs(own.back() - own.front());
  const std::string last = with_unit(figure(own.back(), scale / 10), spec.unit);
  return fmt::format(
      "{}, and its rise {}",
      scale == 0 ? "stood at " + last : fmt::format("went from {} to {}", figure(own.front(), scale / 10), last),
      course);
}

Comparison compare(const Deviation& deviation, const ColumnSpec& column) {
  const bool blank = std::isnan(deviation.actual);
  if (column.type == ColumnType::category) {
    return {blank ? "blank" : level(column, deviation.actual), level(column, deviation.expected), ""};
  }
  const double scale = scale_for(deviation.actual, deviation.low, deviation.high);
  const bool marked = is_same_value(deviation.actual, kOverRange) || is_same_value(deviation.actual, kUnderRange);
  const std::string gap = marked ? beyond_range(deviation.actual) : "blank";
  return {blank ? gap : with_unit(figure(deviation.actual, scale), column.unit), figure(deviation.expected, scale),
          range(deviation.low, deviation.high, scale, "")};
}

}  // namespace andon::report
