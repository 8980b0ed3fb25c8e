// What is usual at each time of the week, for a plant that keeps a timetable.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/context.hpp"
#include "data/table.hpp"

namespace andon {

class Calendar {
 public:
  /// A reading that would be usual at another time.
  struct Mistimed {
    std::size_t column = 0;
    float score = 0;  // at least 2
    bool is_below = false;
  };

  Calendar() = default;
  /// Learns from the healthy `rows` of a series, which may be blank. It stays empty unless the times are dates.
  Calendar(const Table& table, std::span<const std::size_t> rows, const Context& ctx);
  Calendar(const Reader& in, std::size_t columns);
  void save(Writer out) const;

  bool empty() const { return timetables_.empty() && blank_slots_.empty(); }
  /// Gives the row's reading that lies furthest from its timetable, if any lies far enough.
  std::optional<Mistimed> judge(const Table& table, std::size_t row) const;
  /// Whether the row has no measurement, at a time when the healthy rows usually had none.
  bool is_usual_blank(const Table& table, std::size_t row) const;

  /// A column's usual band in each half hour of the week, which is NaN where the history had no readings.
  struct Timetable {
    std::size_t column = 0;
    std::vector<double> lows;
    std::vector<double> highs;
    double least = 0;  // of all bands
    double most = 0;
    double margin = 0;  // outside a band, from which a reading is mistimed

    /// Negative below the band. A reading outside every band counts as at their edge, since the plans judge the rest.
    double excess(std::size_t slot, double reading) const;
  };

 private:
  std::vector<Timetable> timetables_;
  std::vector<std::uint32_t> blank_slots_;  // rising
};

}  // namespace andon
