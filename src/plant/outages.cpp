#include "plant/outages.hpp"

#include <fmt/core.h>

#include "core/hash.hpp"
#include "core/text.hpp"
#include "line/board.hpp"

namespace andon::plant {
namespace {

constexpr double kPatienceSeconds = 30;  // in which a broker or a database restarts

}  // namespace

Json AssetOutage::event(const std::string& asset) const {
  return {{"type", "event"},
          {"id", sha256(fmt::format("{}\n{}\n{}", asset, kOutage, since)).substr(0, 16)},
          {"revision", 1},
          {"state", "open"},
          {"asset", asset},
          {"kind", kOutage},
          {"text", "It is not being watched, so a fault would not show. " + cause},
          {"raised", line::utc_text(since)},
          {"start", nullptr},
          {"end", nullptr},
          {"start_row", nullptr},
          {"end_row", nullptr}};
}

double patience_with(const AssetConfig& asset) {
  return asset.silence > 0 ? std::min(*asset.silence, kPatienceSeconds) : kPatienceSeconds;
}

void update_outages(Outages& outages, const line::StateStore& state_store, const Config& config) {
  const double time = line::now();
  // The last cause of an asset is the one to tell. Only a series has cases, and parts may well pause.
  for (const Database::Row& row : state_store.db().run(
           "SELECT asset, body ->> 'text', '' FROM events INDEXED BY open_events CROSS JOIN standings ON standings.name"
           " = asset WHERE open = 1 AND has_cases AND body ->> 'kind' = 'silence'"
           " UNION ALL SELECT asset, text, part FROM troubles WHERE part <> ? ORDER BY 3",
           {line::kOfReceiver})) {
    AssetOutage& outage = outages.try_emplace(row[0], AssetOutage{time}).first->second;
    outage = {std::min(outage.since, time), time, row[1]};
  }
  std::erase_if(outages, [&](const auto& entry) {
    const auto asset = config.assets.find(entry.first);
    return asset == config.assets.end() || std::abs(time - entry.second.seen) >= patience_with(*asset->second);
  });
}

Json ended_outage(Json event, const Config& config) {
  event.update({{"revision", 2},
                {"state", "closed"},
                {"text", config.assets.contains(text_at(event, "/asset")) ? "It is being watched again."
                                                                          : "It has been taken out of the service."}});
  return event;
}

}  // namespace andon::plant
