#pragma once

#include <span>
#include <vector>

#include "baseline/history.hpp"

namespace andon {

/// What a machine's healthy stops were like: how long they lasted, and where each sensor read meanwhile.
class StopLimits {
 public:
  /// For a sensor, the columns of the weather that it follows, each with its change for one unit of that column.
  using WeatherSlopes = std::vector<std::pair<std::size_t, double>>;

  StopLimits() = default;
  /// Knows only each column's range, as a model without a baseline does.
  explicit StopLimits(const Schema& schema);
  /// `slopes` has an entry for each column. Without `is_vouched_for`, a stop counts as healthy only if it is routine.
  StopLimits(const MachineHistory& history, const Roles& roles, std::span<const WeatherSlopes> slopes,
             bool is_vouched_for);
  StopLimits(const Reader& in, const Schema& schema);
  void save(Writer out) const;

  std::size_t count() const { return count_; }
  std::size_t longest_rows() const { return longest_rows_; }
  bool is_unusual(std::size_t stopped_rows) const;
  /// The share of recent rows in which the machine stood still is a moving mean over so many rows.
  double share_rows() const;
  bool is_unusual_share(double stopped_share) const;
  /// Takes what is routine from a sister, if this machine's own rows show too few stops.
  void learn_from(const StopLimits& sister);
  /// Writes how far each column has run away, with its sign, into `shifts`, where 1 is the limit. `bounds` gets the
  /// healthy bound that such a column has passed. Any `offsets` of new parts may or may not show at rest.
  void judge(const Table& table, std::size_t row, std::size_t stopped_rows, std::span<const double> offsets,
             std::span<float> shifts, std::span<double> bounds) const;

 private:
  /// These are of the reading less the weather's effect.
  struct Envelope {
    std::size_t column = 0;
    double highest = 0;       // ever
    double settled_high = 0;  // once a stop has settled
    double settled_low = 0;
    double margin = 0;
    WeatherSlopes slopes;

    /// It is NaN if the row lacks the weather.
    double weather_effect(const Table& table, std::size_t row) const;
    /// The least and the most that it can be, which differ only if the row lacks the weather.
    std::pair<double, double> possible_effect(const Table& table, std::size_t row) const;
  };

  std::vector<std::size_t> measure_stops(const MachineHistory& history, bool is_vouched_for);

  std::vector<Envelope> envelopes_;
  std::size_t count_ = 0;
  std::size_t longest_rows_ = 0;
  double most_share_ = 0;
  /// Pairs of a category's column and one of its healthy values. There are none unless the stops are known.
  std::vector<std::uint64_t> levels_;
};

}  // namespace andon
