#include "engine/case_tracker.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "baseline/baseline.hpp"
#include "engine/events.hpp"

namespace andon {
namespace {

// These are shifts, as shares of the limit for a case.
constexpr float kLeaving = 0.25F;      // from which a sensor is taken to have begun to move
constexpr float kSettled = 0.15F;      // under which that move is forgotten
constexpr float kStillOff = 1.0F / 3;  // under which it is back
constexpr float kNamed = 0.5F;         // from which it is named beside the first
constexpr float kAtOnce = 3;           // which opens a case in its first row
constexpr double kRowsOverLimit = 3;   // that a smaller shift must last

constexpr std::size_t kNamedSensors = 3;
constexpr double kDenseShare = 0.3;       // of the rows of a run of alarms
constexpr double kLastingWindows = 0.25;  // of the longest
constexpr double kOnsetReach = 2;        // times the rows from a case's onset to its opening, in which others may begin
constexpr float kOutgrown = 1.5F;        // times the leading sensor's shift
constexpr double kShortHistories = 500;  // that fit between two false cases
constexpr double kFewIndependent = 5;    // residuals
constexpr double kFurthestSeason = 1.5;  // ranges of the learnt weather
constexpr double kOutsideRows = 6;
// For each kind of case, how many of the longest windows must be quiet for it to close.
constexpr std::array<double, 4> kLulls{1, 1, 3, 12};
constexpr double kLeastWindow = 16;
constexpr double kPeakRows = 4;
constexpr double kOutsideBandRows = 32;
constexpr double kOutsideBandShare = 0.2;  // of so many alarms, from which a sensor counts as a part of their case
constexpr std::size_t kLevelSigns = 40;
constexpr double kSettlingWindows = 4;  // after which a sensor without a trend has settled

Excursion& excursion_of(Case& record, std::size_t column) {
  const auto found = std::ranges::find(record.excursions, column, &Excursion::column);
  return found != record.excursions.end() ? *found : record.excursions.emplace_back(column);
}

bool are_related(const Baseline& baseline, std::size_t column, std::size_t other_column) {
  if (!baseline.values) return false;
  const std::optional<std::size_t> one = baseline.values->sensor_of(column);
  const std::optional<std::size_t> other = baseline.values->sensor_of(other_column);
  return one && other && baseline.values->peers.are_related(*one, *other);
}

/// Minutes of history say nothing of how far a smooth sensor moves in a month, and the plans take any new move of it
/// for a fault. Only the limits on its shift, which allow for that, can open its case.
bool is_barely_known(const Baseline& baseline, std::size_t column) {
  const std::optional<std::size_t> sensor = baseline.values ? baseline.values->sensor_of(column) : std::nullopt;
  const auto rows = static_cast<double>(baseline.learnt_rows);
  return sensor && baseline.rows_a_year / baseline.false_cases > kShortHistories * rows &&
         rows < kFewIndependent * baseline.values->limits.correlation_rows(*sensor);
}

}  // namespace

struct CaseTracker::Row {
  const Moment& moment;
  const ScoredRows& batch;
  std::size_t index;
  std::span<const double> readings;

  std::span<const float> shifts() const { return batch.expectations.case_shifts.row(index); }
  bool is_resting() const { return batch.is_resting(index); }
  std::size_t stopped_rows() const { return batch.expectations.stopped_rows[index]; }
  bool is_within_band(std::size_t column) const {
    const Expectations& own = batch.expectations;
    return column < readings.size() &&
           std::abs(readings[column] - own.expected_at(index, column)) < own.bands(index, column);
  }
  /// Whether an operator's answer keeps the row from alarming.
  bool is_dismissed(float threshold) const {
    return batch.untaught[index] >= threshold && batch.scores.score[index] < threshold;
  }
};

bool is_season(const Case& record, const DetectorModel& model) {
  const std::vector<ContextColumn>& context = model.baseline->roles.context;
  const auto input = std::ranges::find(context, record.sensors.front(), &ContextColumn::column);
  if (record.kind != CaseKind::conditions || input == context.end() || !input->is_weather || !model.baseline->values)
    return false;
  const auto [low, high] = model.baseline->values->terms.range_of(input->column);
  return std::abs(record.actual - record.expected) < kFurthestSeason * (high - low);
}

CaseTracker::CaseTracker(const DetectorModel& model)
    : model_(model),
      window_(std::max(kLeastWindow, static_cast<double>(model.baseline->longest_window()))),
      lull_(std::max(window_, static_cast<double>(model.lull_rows()))),
      health_(model),
      departures_(model.schema.columns.size()) {}

void CaseTracker::add(const Moment& moment, const ScoredRows& batch, std::size_t index,
                      std::span<const double> readings) {
  const Row row{moment, batch, index, readings};
  ++rows_;
  health_.add(readings, batch.rest(index), [&](std::size_t column, Symptom symptom, std::size_t rows) {
    follow_sensor(column, symptom, rows, row);
  });
  if (batch.scores.judged(index)) {
    follow_departures(row);
    follow_alarms(row);
    for (OpenCase& known : open_) {
      if (known.record.is_finding()) update_fault(known, row);
    }
    follow_stop(row);
    follow_conditions(row);
  }
  for (OpenCase& known : open_) {
    if (known.record.kind == CaseKind::sensor && !known.record.is_finding() && !known.members.empty()) {
      known.record.last_seen = moment;
      known.record.rows = static_cast<std::size_t>(rows_ - known.onset_row);
    }
    follow_dismissals(known, row);
  }
  close_quiet_cases();
}

CaseTracker::OpenCase& CaseTracker::open(CaseKind kind, Symptom symptom, std::vector<std::size_t> sensors,
                                         const Row& row) {
  OpenCase& opened = open_.emplace_back(
      Case{++numbered_, kind, symptom, row.moment, row.moment, row.moment, false, std::move(sensors)});
  opened.members.push_back({opened.record.sensors.front()});
  opened.record.excursions.push_back({opened.record.sensors.front()});
  opened.onset_row = opened.opened_row = rows_;
  return opened;
}

/// A case that is like a dismissed one is followed in silence. It opens at the row in which it goes further.
void CaseTracker::follow_dismissals(OpenCase& known, const Row& row) {
  Case& record = known.record;
  const bool is_new = known.opened_row == rows_;
  if (!is_new && !record.is_silenced) return;
  record.is_silenced = model_.lessons.dismissal_of(CaseExtent::of(record, model_)) != nullptr;
  if (!record.is_silenced) record.opened = row.moment;
  if (is_new || !record.is_silenced) news_.push_back(record);
}

CaseTracker::OpenCase* CaseTracker::find(CaseKind kind, std::optional<std::size_t> column) {
  const auto found = std::ranges::find_if(
      open_, [&](const OpenCase& known) { return known.record.kind == kind && (!column || known.has(*column)); });
  return found == open_.end() ? nullptr : &*found;
}

void CaseTracker::follow_sensor(std::size_t column, Symptom symptom, std::size_t rows, const Row& row) {
  OpenCase* known = find(CaseKind::sensor, column);
  if (symptom == Symptom::none) {
    if (known == nullptr || known->record.is_finding()) return;
    // A sensor that came back leaves its case only when it was the last.
    std::erase_if(known->members, [&](const Member& member) { return member.column == column; });
    if (known->members.empty()) known->quiet_rows = HUGE_VAL;
    return;
  }
  OpenCase* fault = find(CaseKind::fault, column);
  const bool is_stuck_fault = symptom == Symptom::stuck && fault != nullptr && fault->record.sensors.front() == column;
  if (is_stuck_fault) excursion_of(fault->record, column).signs |= Excursion::kStuck;
  if (known != nullptr && known->record.symptom == Symptom::stuck && symptom == Symptom::dead) {
    known->record.symptom = symptom;
    news_.push_back(known->record);
  }
  if (known != nullptr || is_stuck_fault) return;
  // Sensors that fall silent together have lost their logger or their cable.
  for (OpenCase& other : open_) {
    if (other.record.symptom != symptom || std::abs(other.onset_row - (rows_ - static_cast<double>(rows))) > 1)
      continue;
    other.members.push_back({column});
    excursion_of(other.record, column);
    if (other.opened_row == rows_ && other.record.sensors.size() < kNamedSensors)
      other.record.sensors.push_back(column);
    return;
  }
  OpenCase& opened = open(CaseKind::sensor, symptom, {column}, row);
  opened.record.rows = rows;
  opened.record.actual = row.readings[column];
  opened.onset_row -= static_cast<double>(rows);
  Moment& onset = opened.record.onset;
  const std::size_t back = std::min<std::size_t>(std::max<std::size_t>(rows, 1), onset.row_number) - 1;
  onset = {onset.position - std::min(back, onset.position), onset.row_number - back,
           onset.time - static_cast<double>(back) * model_.encoder.time_step()};
}

void CaseTracker::follow_departures(const Row& row) {
  const std::span<const float> shifts = row.shifts();
  const double time = std::isnan(row.moment.time) ? rows_ : row.moment.time;
  std::vector<std::size_t> over;
  for (std::size_t column = 0; column < shifts.size(); ++column) {
    Departure& departure = departures_[column];
    const float shift = std::abs(shifts[column]);
    if (shift < kLeaving && departure.rows == 0) continue;
    if (row.is_resting() && shift < 1) {
      departure.rows_over = 0;
      continue;
    }
    OpenCase* known = find(CaseKind::fault, column);
    if (known != nullptr && outgrows(*known, column, row)) {
      std::erase_if(known->members, [&](const Member& member) { return member.column == column; });
      known = nullptr;
    }
    const bool is_member = known != nullptr;
    if (shift < kSettled && !is_member) {
      departure = {};
      continue;
    }
    if (departure.rows++ == 0) departure = {row.moment, rows_, 1};
    departure.add(time, row.readings[column], row.batch.expectations.expected_at(row.index, column), window_);
    departure.rows_over = shift >= 1 ? departure.rows_over + 1 : 0;
    const bool has_lasted = departure.rows_over >= kRowsOverLimit || shift >= kAtOnce;
    if (has_lasted && !is_member && find(CaseKind::sensor, column) == nullptr) over.push_back(column);
  }
  if (over.empty() || row.is_dismissed(static_cast<float>(threshold_for(model_.false_alarm_rate)))) return;

  std::vector<double> evidence(shifts.size());
  std::ranges::transform(shifts, evidence.begin(), [](float shift) { return shift * shift; });
  std::ranges::stable_sort(over, std::greater{}, [&](std::size_t column) { return evidence[column]; });
  for (const std::size_t column : over)
    report_fault(column, departures_[column].since, departures_[column].since_row, evidence, row);
}

void CaseTracker::follow_alarms(const Row& row) {
  const auto threshold = static_cast<float>(threshold_for(model_.false_alarm_rate));
  const float score = row.batch.of_plans[row.index];
  // With context, a reading within its band is for the limits on shifts to judge, and not for the plans.
  const bool has_context = model_.baseline->roles.has_context();
  if (score < threshold || row.is_dismissed(threshold) ||
      (has_context && row.is_within_band(row.batch.scores.cause[row.index]))) {
    if (++run_.quiet_rows >= static_cast<double>(model_.lull_rows())) run_ = {};
    return;
  }
  if (run_.blame.empty()) {
    const std::vector<double> zeros(departures_.size());
    run_ = {{.start = row.moment}, zeros, zeros, rows_};
  }
  run_.quiet_rows = 0;
  ++run_.event.alarms;
  run_.event.peak_score = std::max(run_.event.peak_score, score);
  const std::span<const float> shares = row.batch.shares.row(row.index);
  for (std::size_t column = 0; column < shares.size(); ++column) run_.blame[column] += score * shares[column];
  if (has_context && static_cast<double>(run_.event.alarms) < kDenseShare * (rows_ - run_.start_row)) run_ = {};
  if (run_.blame.empty() || run_.case_number != 0 || !merits_case(run_.event, model_)) return;

  const auto column = static_cast<std::size_t>(std::ranges::max_element(run_.blame) - run_.blame.begin());
  // Where context explains a sensor, a shift opens its case by itself. What the plans find besides is mostly the
  // machine's own transients, so it counts only if it lasts.
  const bool is_explained = has_context && model_.baseline->values && model_.baseline->values->sensor_of(column);
  const bool is_angle = model_.schema.columns[column].type == ColumnType::angle && has_context;
  if ((is_explained || is_angle) && static_cast<double>(run_.event.alarms) < kLastingWindows * window_) return;
  const OpenCase* known = find(CaseKind::sensor, column);
  if (known == nullptr) known = find(CaseKind::fault, column);
  if (known == nullptr && is_barely_known(*model_.baseline, column)) return;
  if (known == nullptr) known = &report_fault(column, run_.event.start, run_.start_row, run_.blame, row);
  run_.case_number = known->record.number;
}

/// A consequence stays smaller than its cause. One that joined a case by coincidence must not grow unseen inside it.
bool CaseTracker::outgrows(const OpenCase& known, std::size_t column, const Row& row) const {
  const std::size_t lead = known.record.sensors.front();
  if (column == lead || !model_.baseline->roles.has_context() || !model_.baseline->values ||
      rows_ < known.opened_row + window_ || row.is_resting())
    return false;
  // A consequence may outlast its cause for a while.
  const auto cause = std::ranges::find(known.members, lead, &Member::column);
  if (cause != known.members.end() && cause->quiet_rows > 0) return false;
  if (departures_[column].rows_over < std::max(kLeastWindow, kLastingWindows * window_)) return false;
  const ExpectedValues& values = *model_.baseline->values;
  double of_lead = std::abs(row.shifts()[lead]);
  if (const std::optional<std::size_t> sensor = values.sensor_of(lead)) {
    const double gap = std::abs(departures_[lead].actual - departures_[lead].expected);
    of_lead = std::fmax(of_lead, gap / values.smallest_shift(*sensor) / kOutgrown);
  }
  return std::abs(row.shifts()[column]) > kOutgrown * of_lead && !are_related(*model_.baseline, column, lead);
}

/// A sensor that begins to move long after a case opened shows another fault, unless it belongs with that case's.
bool CaseTracker::shows_same_fault(const OpenCase& known, std::size_t column, double since_row) const {
  const double reach =
      std::max(known.opened_row - known.onset_row, static_cast<double>(model_.lull_rows())) * kOnsetReach;
  const double ramp_start = since_row - (rows_ - since_row) * kLeaving / (1 - kLeaving);
  if (since_row >= known.onset_row - reach && ramp_start <= known.opened_row + reach) return true;
  // While the plans alarm without a break, the process has not been back to normal.
  if (run_.case_number == known.record.number && !model_.baseline->roles.has_context()) return true;
  return known.quiet_rows == 0 && are_related(*model_.baseline, column, known.record.sensors.front());
}

CaseTracker::OpenCase& CaseTracker::report_fault(std::size_t column, const Moment& since, double since_row,
                                                 std::span<const double> evidence, const Row& row) {
  for (OpenCase& known : open_) {
    if (!known.record.is_finding() || !shows_same_fault(known, column, since_row) || outgrows(known, column, row))
      continue;
    known.members.push_back({column});
    Case& record = known.record;
    if (std::ranges::count(record.sensors, column) + std::ranges::count(record.joined, column) == 0)
      record.joined.push_back(column);
    return known;
  }
  std::vector<std::size_t> sensors{column};
  for (const Share& share : leading_shares(evidence)) {
    const bool is_notable = evidence[share.column] >= kNamed * kNamed * evidence[column];
    if (share.column != column && is_notable && sensors.size() < kNamedSensors && !find(CaseKind::fault, share.column))
      sensors.push_back(share.column);
  }
  const double reading = row.readings[column];
  const bool is_over_range = is_same_value(reading, kOverRange) || is_same_value(reading, kUnderRange);
  const Symptom symptom = is_over_range                                                 ? Symptom::over_range
                          : row.is_resting() && !std::isnan(departures_[column].actual) ? Symptom::runaway
                                                                                        : Symptom::irregular;
  OpenCase& opened = open(is_over_range ? CaseKind::sensor : CaseKind::fault, symptom, std::move(sensors), row);
  opened.record.onset = since;
  opened.onset_row = since_row;
  return opened;
}

void CaseTracker::update_fault(OpenCase& known, const Row& row) {
  Case& record = known.record;
  const bool has_alarm = run_.case_number == record.number && run_.quiet_rows == 0;
  double size = has_alarm ? case_size_of(run_.event, model_) : 0;
  bool is_off = has_alarm;
  const bool can_recover = !row.is_resting() || record.symptom == Symptom::runaway;
  for (Member& member : known.members) {
    const double shift = std::abs(row.shifts()[member.column]);
    member.peak = std::max(member.peak, shift);
    size = std::max(size, shift);
    // A case that the plans opened may have a far smaller shift, which then counts only beyond the history's extreme.
    const bool is_beyond_history = std::abs(row.batch.expectations.alarm_shifts(row.index, member.column)) > 0.5F;
    const bool is_away = shift >= kStillOff || (is_beyond_history && shift >= kStillOff * member.peak);
    const bool has_its_alarm = has_alarm && member.column == record.sensors.front();
    const bool is_read = can_recover && !std::isnan(row.readings[member.column]);
    member.quiet_rows = is_away || has_its_alarm ? 0 : member.quiet_rows + (is_read ? 1 : 0);
    is_off = is_off || (is_away && !std::isnan(row.readings[member.column]));
    if (row.is_resting() ? shift >= 1 : member.quiet_rows == 0) measure(record, member.column, row);
    if (member.quiet_rows >= lull_) departures_[member.column] = {};
  }
  // A sensor that is back leaves the case, so that a later fault in it opens a case of its own.
  known.quiet_rows =
      is_off || known.members.empty() ? 0 : std::ranges::min(known.members, {}, &Member::quiet_rows).quiet_rows;
  std::erase_if(known.members, [&](const Member& member) { return member.quiet_rows >= lull_; });
  if (known.members.empty()) known.quiet_rows = HUGE_VAL;
  if (!is_off) return;

  if (has_alarm) measure_others(known, row);
  const std::string_view severity = record.severity();
  const bool had_time = record.time_to_limit.has_value();
  record.last_seen = row.moment;
  record.size = std::max(record.size, size);
  if (known.has(record.sensors.front())) describe_lead(known, row);
  const bool is_first_forecast = !had_time && record.time_to_limit;
  if (known.opened_row != rows_ && (record.severity() != severity || is_first_forecast)) news_.push_back(record);
}

/// The plans' alarms may go on for other sensors too, which then open no case of their own.
void CaseTracker::measure_others(OpenCase& known, const Row& row) {
  for (std::size_t column = 0; column < row.readings.size(); ++column) {
    const Expectations& own = row.batch.expectations;
    const bool is_outside =
        std::abs(row.readings[column] - own.expected_at(row.index, column)) > own.bands(row.index, column);
    double& share = run_.outside_band[column];
    share += ((is_outside ? 1 : 0) - share) / kOutsideBandRows;
    const bool is_blamed = column == row.batch.scores.cause[row.index] && !row.is_within_band(column);
    if ((is_blamed || share > kOutsideBandShare) && find(CaseKind::fault, column) == nullptr && !known.has(column))
      measure(known.record, column, row);
  }
}

void CaseTracker::measure(Case& record, std::size_t column, const Row& row) const {
  Excursion& excursion = excursion_of(record, column);
  const ColumnSpec& spec = model_.schema.columns[column];
  const double reading = row.readings[column];
  if (spec.type == ColumnType::category && reading >= 0)
    excursion.signs |= Excursion::kFirstLevel << (static_cast<std::size_t>(reading) % kLevelSigns);
  for (const Condition& limit : model_.baseline->roles.limits) {
    // Flow and pressure fall under any lower limit when the machine stops.
    if (limit.column == column && limit.holds(reading) == true && (limit.is_upper_limit() || !row.is_resting()))
      excursion.signs |= Excursion::kBeyondLimit;
  }
  const double expected = row.batch.expectations.expected_at(row.index, column);
  const double gap = reading - (std::isnan(expected) ? std::midpoint(spec.low, spec.high) : expected);
  if (spec.type != ColumnType::number || !std::isfinite(gap)) return;
  if (row.is_resting()) return excursion.at_rest.add(gap);
  excursion.recent = std::isnan(excursion.recent) ? gap : std::lerp(excursion.recent, gap, 1 / kPeakRows);
  excursion.peak.add(excursion.recent);
  excursion.level.add(departures_[column].actual - departures_[column].expected);
}

void CaseTracker::describe_lead(OpenCase& known, const Row& row) const {
  Case& record = known.record;
  const std::size_t column = record.sensors.front();
  const Departure& departure = departures_[column];
  const double gap = std::abs(departure.actual - departure.expected);
  if (record.kind != CaseKind::fault || std::isnan(gap) || (row.is_resting() != (record.symptom == Symptom::runaway)))
    return;
  if (!(gap < std::abs(known.worst_actual - known.worst_expected))) {
    known.worst_actual = departure.actual;
    known.worst_expected = departure.expected;
  }
  // While a sensor is on its way back, the case keeps the figures with which it last showed.
  if (std::isnan(record.actual) || 2 * gap > std::abs(record.actual - record.expected) ||
      departure.rows_over > window_) {
    record.actual = row.is_resting() ? known.worst_actual : departure.actual;
    record.expected = row.is_resting() ? known.worst_expected : departure.expected;
  }
  if (row.is_resting()) return;
  const std::optional<ExpectedValues>& values = model_.baseline->values;
  const std::optional<std::size_t> sensor = values ? values->sensor_of(column) : std::nullopt;
  const bool is_one_sided = 4 * departure.mean_gap * departure.mean_gap > departure.gap_variance;
  const double smallest = sensor ? values->smallest_shift(*sensor) : NAN;
  const bool is_far = sensor && (gap > row.batch.expectations.bands(row.index, column) || 2 * gap > smallest ||
                                 (std::abs(row.shifts()[column]) > 1 && departure.rows > window_));
  if (is_far || (!is_one_sided && record.symptom == Symptom::shifted))
    record.symptom = is_one_sided ? Symptom::shifted : Symptom::irregular;
  const std::optional<Departure::Trend> trend =
      sensor ? departure.trend(values->limits.correlation_rows(*sensor)) : std::nullopt;
  record.trend = trend ? trend->slope : NAN;
  for (const Condition& limit : model_.baseline->roles.limits) {
    // A forecast stands while the trend is unclear for some rows, so that it is not announced again and again.
    if (const std::optional<TimeToLimit> left = limit.column == column ? departure.time_to(limit, trend) : std::nullopt)
      record.time_to_limit = left;
    if (limit.column != column || limit.holds(row.readings[column]) != true) continue;
    record.time_to_limit = TimeToLimit{limit.value};
    if (record.symptom != Symptom::shifted) record.symptom = Symptom::beyond_limit;
  }
}

/// Unusual stops that follow each other within days are one notice.
void CaseTracker::follow_stop(const Row& row) {
  const std::size_t rows = row.stopped_rows();
  if (rows == 1) stop_start_ = row.moment;
  const StopLimits& stops = model_.baseline->stops;
  OpenCase* known = find(CaseKind::stop, std::nullopt);
  const bool is_downtime = row.batch.expectations.is_downtime[row.index] != 0;
  if (!is_downtime) stopped_share_ += ((rows > 0 ? 1 : 0) - stopped_share_) / stops.share_rows();
  const bool is_long = stops.is_unusual(rows);
  if (is_downtime || rows == 0 || !(is_long || stops.is_unusual_share(stopped_share_))) {
    if (known != nullptr) ++known->quiet_rows;
    return;
  }
  const bool is_another = known != nullptr && is_long && !stops.is_unusual(rows - 1);
  if (known == nullptr) {
    known = &open(CaseKind::stop, is_long ? Symptom::none : Symptom::irregular,
                  {model_.baseline->roles.running.front().column}, row);
    known->record.onset = stop_start_;
  } else if (is_another) {
    known->record.count += known->record.symptom == Symptom::none ? 1 : 0;
    known->record.symptom = Symptom::none;
  }
  known->record.rows = std::max(known->record.rows, rows);
  known->record.last_seen = row.moment;
  known->quiet_rows = 0;
  if (is_another) news_.push_back(known->record);
}

void CaseTracker::follow_conditions(const Row& row) {
  const std::uint32_t column = row.batch.expectations.outside[row.index];
  outside_rows_ = column == kNoColumn ? 0 : outside_rows_ + 1;
  if (outside_rows_ == 1) outside_start_ = row.moment;
  for (OpenCase& known : open_)
    known.quiet_rows += known.record.kind == CaseKind::conditions && !row.is_resting() ? 1 : 0;
  if (outside_rows_ < kOutsideRows) return;
  OpenCase* known = find(CaseKind::conditions, column);
  if (known == nullptr) {
    known = &open(CaseKind::conditions, Symptom::none, {column}, row);
    known->record.onset = outside_start_;
  }
  const auto [low, high] = model_.baseline->values->terms.range_of(column);
  const double reading = row.readings[column];
  Case& record = known->record;
  const double bound = reading > high ? high : low;
  const bool is_further = bound == record.expected && std::abs(reading - bound) > std::abs(record.actual - bound);
  if (is_further || std::isnan(record.actual)) {
    record.actual = reading;
    record.expected = bound;
    record.excursions.front().peak.add(reading - bound);
  }
  record.last_seen = row.moment;
  known->quiet_rows = 0;
}

void CaseTracker::close_quiet_cases() {
  std::erase_if(open_, [&](const OpenCase& known) {
    if (known.quiet_rows < kLulls.at(static_cast<std::size_t>(known.record.kind)) * lull_) return false;
    Case closed = known.record;
    closed.is_closed = true;
    if (closed.symptom != Symptom::beyond_limit) closed.time_to_limit.reset();
    if (!std::isnan(known.worst_actual)) {
      closed.actual = known.worst_actual;
      closed.expected = known.worst_expected;
    }
    news_.push_back(closed);
    if (run_.case_number == closed.number) run_ = {};
    return true;
  });
}

void CaseTracker::interrupt() {
  for (OpenCase& known : open_) known.quiet_rows = HUGE_VAL;
  close_quiet_cases();
  std::ranges::fill(departures_, Departure());
  health_.reset();
  run_ = {};
}

std::vector<Case> CaseTracker::open_cases() const {
  std::vector<Case> cases(open_.size());
  std::ranges::transform(open_, cases.begin(), &OpenCase::record);
  return cases;
}

const Case* CaseTracker::open_case(std::size_t number) const {
  const auto found = std::ranges::find(open_, number, [](const OpenCase& known) { return known.record.number; });
  return found == open_.end() ? nullptr : &found->record;
}

std::vector<SensorDrift> CaseTracker::drifts() const {
  std::vector<SensorDrift> drifts;
  const std::optional<ExpectedValues>& values = model_.baseline->values;
  for (std::size_t sensor = 0; values && sensor < values->sensors.size(); ++sensor) {
    const std::size_t column = values->sensors[sensor].column;
    const Departure& departure = departures_[column];
    const double shift = std::abs(departure.actual - departure.expected) / values->smallest_shift(sensor);
    const bool is_growing = departure.trend(values->limits.correlation_rows(sensor)).has_value();
    // A few rows may lie far off by chance, which the limits of the short windows allow for.
    if (departure.rows >= kLeastWindow && shift > 0 && (is_growing || departure.rows < kSettlingWindows * window_))
      drifts.push_back({column, departure.since, shift, is_growing});
  }
  return drifts;
}

}  // namespace andon
