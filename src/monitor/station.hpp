// Scores one asset's messages with one model, and writes what follows into a ledger.
#pragma once

#include <memory>

#include "monitor/feed.hpp"
#include "monitor/ledger.hpp"
#include "monitor/versions.hpp"

namespace andon::monitor {

struct StationOptions {
  double lateness = 0;
  std::size_t batch = 0;           // the most rows scored at once; 0 for the model's choice
  bool needs_whole_header = true;  // else one that lacks a column is only malformed
  const Home* home = nullptr;      // if rows and images are kept
};

class Station {
 public:
  virtual ~Station() = default;

  /// Whether it held readings. Throws ErrorCode::bad_data only for a first header that lacks columns.
  virtual bool take(const Message& message) = 0;
  /// Scores all that need not wait longer, so many seconds after the last readings.
  virtual void settle(double idle_seconds) = 0;
  /// Between two items, in seconds; 0 if it is unknown.
  virtual double usual_step() const = 0;
  /// Ends the open anomaly.
  virtual void interrupt() = 0;

  /// These follow `settle`.
  virtual void store(const std::string& asset) = 0;
  virtual void save(Writer out) const = 0;
  /// What depends on the model's fit is taken only if that is the same.
  virtual void load(const Reader& in, bool same_fit) = 0;
};

/// `ledger` and `ctx` outlive it.
std::unique_ptr<Station> station_for(Model model, const StationOptions& options, Ledger& ledger, const Context& ctx);
std::unique_ptr<Station> station_for(ImageModel model, const StationOptions& options, Ledger& ledger,
                                     const Context& ctx);

}  // namespace andon::monitor
