// Cuts rows into cycles, by an id, a trigger or the steps.
#pragma once

#include <functional>

#include "agents/request.hpp"

namespace andon {

struct Cutting {
  /// A `gate` holds throughout a cycle, and a `pulse` rises at its start.
  enum class By { id, gate, pulse, step };

  By by = By::id;
  std::vector<Condition> trigger;
  std::optional<std::size_t> step_column;
  double first_step = 0;  // a value of that column, if it cuts
  /// Rows with this value in this column belong to no cycle.
  std::optional<std::size_t> idle_column;
  double idle_step = 0;

  void save(Writer out) const;
  static Cutting load(const Reader& in, const Schema& schema);
};

/// Throws ErrorCode::bad_usage.
Cutting cutting_for(const CycleOptions& options, const Table& history);
/// Gives a text such as "'Tightening'" or "3".
std::string step_name(const ColumnSpec& column, double value);

struct Cycle {
  std::string id;
  std::uint64_t first_row = 0;  // as the file numbers it
  /// Its first and last place among the rows that the cutter was given.
  std::size_t first_place = 0;
  std::size_t last_place = 0;
  std::vector<std::vector<double>> values;  // by column
  std::vector<double> times;                // empty without a clock of dates
  bool may_be_cut = false;                  // by the start or the end of the input
  bool is_outside = false;                  // these rows lie between cycles
  bool goes_on = false;                     // its trigger still held at the end

  std::size_t rows() const { return values.empty() ? 0 : values[0].size(); }
};

class CycleCutter {
 public:
  using Take = std::function<void(const Cycle&)>;

  /// A cycle that reaches `most_rows` is ended there. The rows between cycles are given too, `outside_rows` at a time.
  /// `cutting` outlives the cutter.
  CycleCutter(const Cutting& cutting, std::size_t most_rows, std::size_t outside_rows)
      : cutting_(cutting), most_rows_(most_rows), outside_rows_(outside_rows) {}

  void push(const Table& rows, const Take& take);
  /// Gives the cycle in hand as it now is, unless it has been taken so, or is known to go on.
  std::optional<Cycle> in_hand(Lull lull) const;
  /// Notes that it was taken. If more of its rows follow, it is given again with them.
  void mark_taken();

  void save(Writer out) const;
  void load(const Reader& in, std::size_t columns);

 private:
  enum class Role { starts, continues, outside, unknown };

  Role role_of(const Table& rows, std::size_t row);
  bool is_in_cycle() const { return held_.rows() > 0 && !held_.is_outside; }
  void end(const Take& take);

  const Cutting& cutting_;
  std::size_t most_rows_;
  std::size_t outside_rows_;
  Cycle held_;
  std::size_t given_rows_ = 0;  // of the held cycle
  std::size_t places_ = 0;
  std::size_t cycles_ = 0;
  bool was_on_ = false;  // the trigger held, the step was the first, or the id was blank
};

}  // namespace andon
