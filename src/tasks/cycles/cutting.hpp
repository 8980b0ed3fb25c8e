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
  /// These two are values of that column, if it cuts.
  double first_step = 0;
  std::optional<double> idle_step;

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
  bool goes_on = false;                     // its trigger still held at the end

  std::size_t rows() const { return values.empty() ? 0 : values[0].size(); }
};

class CycleCutter {
 public:
  using Take = std::function<void(const Cycle&)>;

  /// A cycle that reaches `most_rows` is ended there. `cutting` outlives the cutter.
  CycleCutter(const Cutting& cutting, std::size_t most_rows) : cutting_(cutting), most_rows_(most_rows) {}

  void push(const Table& rows, const Take& take);
  /// Gives the cycle in hand. If more of its rows follow, it is given again with them.
  void flush(Lull lull, const Take& take);

  void save(Writer out) const;
  void load(const Reader& in, std::size_t columns);

 private:
  enum class Role { starts, continues, outside, unknown };

  Role role_of(const Table& rows, std::size_t row);
  void end(const Take& take);

  const Cutting& cutting_;
  std::size_t most_rows_;
  Cycle held_;
  std::size_t given_rows_ = 0;  // of the held cycle
  std::size_t places_ = 0;
  std::size_t cycles_ = 0;
  bool was_on_ = false;  // the trigger held, the step was the first, or the id was blank
};

}  // namespace andon
