// The assets that a service is not watching, because their watch fails, or their source is away or silent.
#pragma once

#include "plant/config.hpp"

namespace andon::plant {

inline constexpr std::string_view kOutage = "outage";  // the kind of its event

struct AssetOutage {
  double since = 0;  // these two are clock times: when it was first and last seen
  double seen = 0;
  std::string cause;

  Json event(const std::string& asset) const;
};

/// Gives the seconds that an outage must last before anyone is told, and be gone before it is over.
double patience_with(const AssetConfig& asset);

/// By asset.
using Outages = std::map<std::string, AssetOutage>;

/// Adds what the board shows now. A trouble that comes and goes is one outage.
void update_outages(Outages& outages, const line::StateStore& state_store, const Config& config);

/// Gives the last message of an outage's event.
Json ended_outage(Json event, const Config& config);

}  // namespace andon::plant
