// What assets/report/charts.js draws for a series.
#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "agents/result.hpp"

namespace andon::report {

/// Charts keep fuller detail around this many of the strongest events.
inline constexpr std::size_t kDetailedEvents = 4;

struct ChartData {
  std::string json;                 // holds no '<', so it can stand in a script element
  std::size_t rows_per_bucket = 1;  // at the coarsest; above 2, rows were left out
  bool shows_history = false;
  bool has_pauses = false;
};

/// The score, the `events` (strongest first) and the sensors in `columns`, over the scored rows, of which there is at
/// least one.
ChartData chart_data(const RunResult& result, std::span<const Event* const> events,
                     std::span<const std::size_t> columns);

}  // namespace andon::report
