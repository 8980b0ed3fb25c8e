#pragma once

#include <span>

#include "data/table.hpp"
#include "line/event_log.hpp"

namespace andon::line {

/// Drift is a lasting excess of raised scores outside clear faults: a tenth of healthy items score above 1, and here
/// more than half do.
class DriftWatch {
 public:
  /// `memory` is in items. `columns`, which outlive it, are empty for images.
  DriftWatch(double memory, std::span<const ColumnSpec> columns)
      : memory_(memory), columns_(columns), blame_(columns.size()) {}

  void add(float score, std::span<const float> shares, EventLog& event_log);
  void save(Writer out) const;
  void load(const Reader& in);

 private:
  double memory_;
  std::span<const ColumnSpec> columns_;
  double raised_ = 0.1;  // these two are moving averages
  std::vector<double> blame_;
  bool open_ = false;
};

}  // namespace andon::line
