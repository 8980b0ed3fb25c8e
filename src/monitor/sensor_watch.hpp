#pragma once

#include "monitor/ledger.hpp"
#include "pipeline/model.hpp"

namespace andon::monitor {

/// Raises an event while a sensor sticks or gives no readings, which could hide a fault from the scores.
class SensorWatch {
 public:
  explicit SensorWatch(const Model& model) : model_(model), sensors_(model.encoder.size()) {}

  /// The row is the ledger's last.
  void add(std::span<const double> row, Ledger& ledger);
  /// While the plant stands still, so do its sensors.
  void rest();
  void save(Writer out) const;
  void load(const Reader& in);

 private:
  struct Sensor {
    Stillness stillness;
    std::size_t gaps = 0;  // in a row
    bool stuck = false;
  };

  const Model& model_;
  std::vector<Sensor> sensors_;  // by input
};

}  // namespace andon::monitor
