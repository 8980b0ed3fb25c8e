#pragma once

#include <optional>
#include <span>
#include <vector>

#include "engine/detector_model.hpp"
#include "engine/sensor_levels.hpp"

namespace andon {

/// The largest of `weights`, one per schema column, as shares of their sum.
std::vector<Share> leading_shares(std::span<const double> weights);

/// How far an event's peak or its count of alarms lies beyond what so many healthy rows are likely to give, on the
/// scale of Verdict::margin.
double margin_of(const Event& event, const DetectorModel& model, double rows);

/// Whether the plans' alarms are strong enough for a case, within the model's budget of false ones.
bool merits_case(const Event& event, const DetectorModel& model);
/// As Case::size.
double case_size_of(const Event& event, const DetectorModel& model);

/// Groups a series' alarms into events as the rows arrive. An event ends once enough rows were seen to be normal, so
/// a pause or a gap does not end it.
class EventTracker {
 public:
  explicit EventTracker(const DetectorModel& model);

  /// Takes the next scored row, and returns the event that has just ended, if one has. `shares` and `readings` have
  /// an entry for each schema column.
  std::optional<Event> add(const Moment& moment, float score, bool alarm, std::span<const float> shares,
                           std::span<const double> readings);
  /// The open event, as far as it has come.
  std::optional<Event> so_far() const;
  /// As SensorLevels::side_of, against where the sensor read before the event.
  int side_of(std::size_t column, double reading) const { return levels_.side_of(column, reading); }
  /// Ends the open event, at the end of the data or at a break in it.
  std::optional<Event> close(EventEnding ending = EventEnding::open);

  void save(Writer out) const;
  void load(const Reader& in);

 private:
  struct Stretch {
    Event event;
    std::vector<double> blame;    // per schema column
    std::vector<double> at_peak;  // the readings; empty if they are not known

    void add(const Moment& moment, float score, std::span<const float> shares, std::span<const double> readings);
    std::size_t leading_column() const;
    void save(Writer& out, double last_time) const;
    static std::optional<Stretch> load(const Reader& in, std::size_t columns);
  };
  enum class Sensor { back, off, unread };

  /// What the open event's leading sensor shows in a row.
  Sensor leading_sensor(std::span<const double> readings) const;
  std::optional<Event> add_alarm(const Moment& moment, float score, std::span<const float> shares,
                                 std::span<const double> readings);
  /// Whether the later alarms are of another sensor, or of a further move of the same one.
  bool is_another_fault(std::span<const double> readings) const;
  void add_quiet_row(const Moment& moment, std::span<const double> readings);
  void note_gap();
  void join_later();

  const DetectorModel& model_;
  std::size_t lull_rows_;  // normal rows that end an event
  SensorLevels levels_;
  std::optional<Stretch> open_;
  /// Alarms that came after a lull, while only its sensor kept the event open. They become the next event if they go
  /// beyond chance and show another fault, so that an old fault never hides a new one.
  std::optional<Stretch> later_;
  std::size_t quiet_rows_ = 0;   // judged ones since the last alarm
  std::size_t normal_rows_ = 0;  // since the open event was last seen, or since a gap
  bool gap_ = false;             // since it was last seen
  double last_time_ = NAN;
};

}  // namespace andon
