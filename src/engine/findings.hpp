#pragma once

#include <functional>
#include <vector>

#include "engine/alarm_tally.hpp"
#include "engine/case_tracker.hpp"
#include "engine/events.hpp"
#include "engine/explain.hpp"
#include "engine/input_watch.hpp"

namespace andon {

/// A row that Findings has just taken.
struct JudgedRow {
  Moment moment;
  const ScoredRows& batch;
  std::size_t index;  // in `batch`
  std::span<const double> readings;
  const Event* ended;          // the event of a series that this row has shown to be over, if any
  std::span<const Case> news;  // the cases that this row has opened, made worse or closed
};
using RowVisitor = std::function<void(const JudgedRow&)>;

/// Sums up scored rows as they arrive, in memory that does not grow with them.
class Findings {
 public:
  explicit Findings(const DetectorModel& model);
  /// Starts a new verdict. The cases go on.
  Findings(const DetectorModel& model, Findings&& earlier);

  /// Takes `scored_rows`, which is of the table's rows from `begin` on. Any `on_row` is called after each of them.
  void add(const Table& table, std::size_t begin, const ScoredRows& scored_rows, const RowVisitor& on_row = {});
  /// Ends any open event and case, because the next rows are known to be healthy or do not follow from the last.
  void interrupt();
  /// Ends and returns any open event, and leaves the cases open.
  std::optional<Event> end_event();
  /// Ends any open event without a record, and leaves the cases open.
  void drop_event() { tracker_.close(); }
  /// Gives the next row this position. A watch counts its rows over all its restarts.
  void continue_at(std::size_t position) { position_ = position; }
  const EventTracker& tracker() const { return tracker_; }

  /// Is null unless the rows are a series.
  const CaseTracker* cases() const { return cases_ ? &*cases_ : nullptr; }

  /// The events that have ended since the last call.
  std::vector<Event> take_events() { return std::exchange(events_, {}); }
  /// The cases that have closed since the last call. After `finish`, the open ones are among them.
  std::vector<Case> take_cases() { return std::exchange(closed_, {}); }
  /// Ends any open event, and warns of what InputWatch noticed and of rows without readings.
  Verdict finish(const Context& ctx);
  /// A table's highest scores, highest first. The deviations hold only their blame.
  std::vector<ExplainedRow> top_rows() const;

  /// These two keep what later records depend on, which the verdict is not.
  void save(Writer& out) const;
  void load(const Reader& in);

 private:
  struct Ranked {
    float score;
    ExplainedRow row;
  };

  void rank(float score, std::span<const float> shares);
  void keep(const std::optional<Event>& event);
  void keep(const Case& record);
  std::vector<Case> take_news();
  void count_excused(const ScoredRows& batch, std::size_t row, std::span<const double> readings);
  void follow_cases();

  const DetectorModel& model_;
  std::size_t position_ = 0;
  EventTracker tracker_;
  std::vector<Event> events_;
  std::optional<CaseTracker> cases_;  // of a series
  std::vector<Case> closed_;
  std::size_t faults_ = 0;
  // These count the running rows, those with a reading that only a widened band kept from alarming, and those of them
  // that lacked their context.
  std::size_t running_rows_ = 0;
  std::size_t excused_rows_ = 0;
  std::size_t blind_rows_ = 0;
  std::vector<std::size_t> failed_sensors_;
  bool has_shift_ = false;  // a fault was found as a shift from an expected value
  Event extremes_;          // the highest peak and the most alarms among the events beyond chance
  Verdict verdict_;
  std::vector<double> blame_;
  AlarmTally tally_;
  std::vector<Ranked> top_;
  InputWatch inputs_;
};

}  // namespace andon
