#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "baseline/expectations.hpp"
#include "baseline/history.hpp"
#include "numeric/matrix.hpp"

namespace andon {

inline constexpr std::uint32_t kNoColumn = UINT32_MAX;

/// Turns a series' context into the terms on which its sensors are regressed. Each input gives a line with bends, or a
/// term for each mode. Moving averages of all these follow, since a temperature lags behind its load.
class ContextTerms {
 public:
  using State = TermsState;
  struct Rows {
    Matrix terms;
    /// For each lag and input, how far the input has lain outside what was learnt, as a share of its range. An input
    /// that is dead or stuck counts as 1.
    Matrix excess;
    std::vector<std::uint32_t> outside;  // for each row, a column that lies clearly outside, or kNoColumn
  };

  ContextTerms(std::span<const MachineHistory> histories, const Roles& roles, double rows_a_year);
  ContextTerms(const Reader& in, const Schema& schema);
  void save(Writer out) const;

  std::size_t unlagged() const { return unlagged_; }
  std::size_t size() const { return unlagged_ * lags_.size(); }
  std::size_t excess_size() const { return inputs_.size() * lags_.size(); }
  /// The learnt range of a context column while the machine runs.
  std::pair<double, double> range_of(std::size_t column) const;

  State start() const;
  /// `stopped` has an entry for each row from `begin` on. After a pause, what went before is unknown.
  Rows operator()(const Table& table, std::size_t begin, std::span<const std::uint8_t> stopped, double longest_pause,
                  double last_time, State& state) const;
  /// For each entry of Rows::excess, how far that input moves a sensor with these weights over its whole range.
  std::vector<double> spans(std::span<const double> weights) const;
  /// The weather columns, each with a sensor's lasting change for one unit of it.
  std::vector<std::pair<std::size_t, double>> weather_slopes(std::span<const double> weights) const;

 private:
  enum class Shape { bent, linear, levels, running };
  struct Input {
    Shape shape = Shape::bent;
    std::size_t column = 0;
    double low = 0;  // the range that terms are held within, stops included
    double high = 1;
    double running_low = 0;
    std::vector<double> points;  // the bends as shares of the range, or else the levels
    double longest_still = 0;    // rows without a new reading that are still trusted
    double longest_gap = 0;      // likewise, rows without any reading

    std::size_t size() const;
    /// Writes its terms, and returns its excess.
    float expand(double reading, std::span<float> terms) const;
  };

  void add_number(std::span<const MachineHistory> histories, const ContextColumn& context);
  void add_levels(std::span<const MachineHistory> histories, std::size_t column);
  void count_terms();
  std::uint32_t expand_row(const Table& table, std::size_t row, bool stopped, State& state) const;

  std::vector<Input> inputs_;
  std::vector<float> lags_{1};  // in rows; the first means none
  bool knows_stops_ = false;
  std::size_t unlagged_ = 0;
};

}  // namespace andon
