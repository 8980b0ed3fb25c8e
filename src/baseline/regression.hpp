// Ridge regression of each sensor on the terms of the context, validated on blocks of time.
#pragma once

#include <functional>
#include <vector>

#include "baseline/context_terms.hpp"
#include "numeric/linear_map.hpp"

namespace andon {

inline constexpr std::size_t kTimeBlocks = 5;

/// A number that has an expected value.
struct Sensor {
  std::size_t column = 0;
  double centre = 0;
  double range = 1;       // of its healthy running readings, without the rarest
  double resolution = 0;  // its smallest step
  double least = 0;       // a healthy reading outside these two is a glitch
  double most = 0;
};

/// The numbers that vary while the machine runs, and are neither context nor mostly missing.
std::vector<Sensor> find_sensors(std::span<const MachineHistory> histories, const Roles& roles);

/// A part of a history with its terms. `rows` are those of the table that are learnt, and `first` is the row of the
/// terms' first line.
struct HistoryPart {
  std::size_t machine = 0;
  std::size_t block = 0;
  std::size_t first = 0;
  std::span<const std::size_t> rows;
  const ContextTerms::Rows& terms;
};

/// Goes through the learnt rows in time order. The blocks divide them evenly, so a block of a fleet has other machines.
void visit_history(std::span<const MachineHistory> histories, const ContextTerms& terms, double longest_pause,
                   const std::function<void(const HistoryPart&)>& visit);

/// It predicts (reading - centre) / range.
struct Regression {
  Dense weights;  // a row for each sensor: the terms' weights, and then the constant
  std::vector<Dense> without_block;
  std::vector<double> errors;  // for each sensor, the held-out mean square
};

/// Each sensor gets the simplest penalty and lags that the held-out blocks cannot clearly improve on. `offsets` has a
/// row for each machine, which is first taken from its readings. It may be empty.
Regression regress(std::span<const MachineHistory> histories, const ContextTerms& terms,
                   std::span<const Sensor> sensors, double longest_pause, const Matrix& offsets, const Context& ctx);

/// Applies one of a Regression's sets of weights to the terms.
class AffineMap {
 public:
  explicit AffineMap(const Dense& weights);
  AffineMap(const Reader& in, std::size_t inputs, std::size_t outputs);
  void save(Writer out) const;

  Matrix operator()(const Matrix& inputs) const;

 private:
  std::optional<LinearMap> linear_;  // absent where there are no inputs
  std::vector<float> constants_;
};

}  // namespace andon
