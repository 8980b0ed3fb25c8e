// Turns a series' scored rows into cases, with no hindsight. docs/expected-values.md has the rules.
#pragma once

#include <span>
#include <vector>

#include "engine/case.hpp"
#include "engine/departure.hpp"
#include "engine/sensor_health.hpp"

namespace andon {

/// Whether a notice is only of new weather. Its effect holds outside the learnt range, so such rows are judged well.
bool is_season(const Case& record, const DetectorModel& model);

/// A sensor that is leaving its expected value, though it may not have opened a case yet.
struct SensorDrift {
  std::size_t column = 0;
  Moment since;
  double shift = 0;  // as a share of the smallest that opens a case
  bool is_growing = false;
};

class CaseTracker {
 public:
  explicit CaseTracker(const DetectorModel& model);

  /// Takes row `index` of the batch.
  void add(const Moment& moment, const ScoredRows& batch, std::size_t index, std::span<const double> readings);
  /// Closes every case, because the next rows are known to be healthy or do not follow from the last.
  void interrupt();
  /// The cases that have opened, grown clearly worse or closed since the last call, as they were at that time.
  std::vector<Case> take_news() { return std::exchange(news_, {}); }
  bool has_news() const { return !news_.empty(); }
  std::vector<Case> open_cases() const;
  /// Returns null unless that case is open. The pointer lasts until the next row.
  const Case* open_case(std::size_t number) const;
  /// Leaves out the sensors that have settled at a new level.
  std::vector<SensorDrift> drifts() const;

  void save(Writer out) const;
  void load(const Reader& in);

 private:
  struct Member {
    std::size_t column = 0;
    double peak = 0;  // of its shift
    double quiet_rows = 0;
  };
  struct OpenCase {
    Case record;
    std::vector<Member> members;
    double onset_row = 0;  // these two are on the count of `rows_`
    double opened_row = 0;
    double quiet_rows = 0;
    double worst_actual = NAN;
    double worst_expected = NAN;

    bool has(std::size_t column) const { return std::ranges::count(members, column, &Member::column) > 0; }
  };
  /// The plans' alarms that follow each other closely.
  struct AlarmRun {
    Event event;
    std::vector<double> blame;         // empty while there is no run
    std::vector<double> outside_band;  // for each column, the share of the latest alarms in which it was
    double start_row = 0;
    double quiet_rows = 0;
    std::size_t case_number = 0;  // that it belongs to, if any
  };
  struct Row;

  template <class Archive, class Self>
  static void fields(Archive& archive, Self& self);
  OpenCase& open(CaseKind kind, Symptom symptom, std::vector<std::size_t> sensors, const Row& row);
  OpenCase* find(CaseKind kind, std::optional<std::size_t> column);
  void follow_sensor(std::size_t column, Symptom symptom, std::size_t rows, const Row& row);
  void follow_departures(const Row& row);
  void follow_alarms(const Row& row);
  void follow_stop(const Row& row);
  void follow_conditions(const Row& row);
  /// Returns the case that the sensor has joined or opened. `evidence` ranks the columns of a new one.
  OpenCase& report_fault(std::size_t column, const Moment& since, double since_row, std::span<const double> evidence,
                         const Row& row);
  bool shows_same_fault(const OpenCase& known, std::size_t column, double since_row) const;
  bool outgrows(const OpenCase& known, std::size_t column, const Row& row) const;
  void update_fault(OpenCase& known, const Row& row);
  void describe_lead(OpenCase& known, const Row& row) const;
  void measure(Case& record, std::size_t column, const Row& row) const;
  void measure_others(OpenCase& known, const Row& row);
  void follow_dismissals(OpenCase& known, const Row& row);
  void close_quiet_cases();

  const DetectorModel& model_;
  double window_;  // the baseline's longest, in rows
  double lull_;    // quiet rows after which a sensor is back
  double rows_ = 0;
  std::size_t numbered_ = 0;
  SensorHealth health_;
  std::vector<Departure> departures_;  // for each schema column
  AlarmRun run_;
  Moment stop_start_;
  double stopped_share_ = 0;  // of the recent rows
  Moment outside_start_;
  double outside_rows_ = 0;  // in a row, with context outside what was learnt
  std::vector<OpenCase> open_;
  std::vector<Case> news_;
};

}  // namespace andon
