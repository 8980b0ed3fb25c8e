#include "line/board.hpp"

#include <algorithm>

#include "line/event_store.hpp"
#include "line/outbox.hpp"
#include "line/subscription.hpp"
#include "services/http.hpp"

namespace andon::line {
namespace {

constexpr double kHeldUpSeconds = 30;  // by a locked database, say
constexpr std::size_t kMostOpenShown = 20;
constexpr std::size_t kMostWaitingShown = 3;
constexpr std::size_t kRecentItems = 20;  // for so long, a part that barely alarmed is shown too

/// Gives the closed anomalies and the events of skipped readings, with the notable ones first.
std::vector<StoredEvent> awaiting_answer(const StateStore& state_store, const std::string& asset, std::size_t rows) {
  std::vector<StoredEvent> events =
      find_events(state_store, {.asset = asset, .only_notable = true, .answer = "", .most = 100});
  std::erase_if(events, [](const StoredEvent& event) {
    return event.is_open() || !(event.is_anomaly() || event.body["kind"] == kSkipped);
  });
  for (StoredEvent& event : find_events(state_store, {.asset = asset, .answer = "", .most = kRecentItems})) {
    if (!event.is_notable() && event.body.contains("item") && event.last + kRecentItems >= rows)
      events.push_back(std::move(event));
  }
  return events;
}

/// Says what keeps a running watch from judging the asset or from telling of it. Returns null if nothing does.
const char* trouble_of(const StateStore& state_store, const std::string& asset, const Json& status) {
  if (is_mqtt_url(text_at(status, "/source")) && !subscription_trouble(state_store, asset).empty())
    return "The broker is away or refuses";
  if (status.value("has_receiver", false) && is_overdue(state_store, asset)) return "Events are not being delivered";
  if (now() - state_store.last_sign_of_life(asset) > kHeldUpSeconds) return "The watch is held up";
  return status.value("rows", 0) == 0 ? "No readings yet" : nullptr;
}

/// Gives the light's colour, and the reason for it.
std::pair<const char*, const char*> light_of(const std::vector<StoredEvent>& events, bool watched, bool ever_watched,
                                             const char* trouble) {
  const auto any = [&](auto test) { return std::ranges::any_of(events, test); };
  const auto counts = [](const StoredEvent& event) { return event.answer.empty() || event.answer == kFault; };
  // An alarm on a part or an image is over at once, and so is red until it is answered.
  const auto is_alarm = [](const StoredEvent& event) { return event.is_open() || event.body.contains("item"); };
  if (!ever_watched) return {"off", "Not watched yet"};
  if (any([&](const StoredEvent& e) {
        return e.is_anomaly() && is_alarm(e) && counts(e) && (e.is_notable() || e.answer == kFault);
      }))
    return {"red", "Fault"};
  if (!watched) return {"amber", "The watch has stopped"};
  if (trouble != nullptr) return {"amber", trouble};
  for (const auto& [kind, words] : {std::pair{"silence", "No readings"},
                                    {"skipped", "Readings are skipped"},
                                    {"unjudged", "Not all can be judged"},
                                    {"stuck", "A sensor sticks"},
                                    {"stop", "An unusual stop"},
                                    {"conditions", "Unfamiliar conditions"},
                                    {"drift", "Drifting"},
                                    {"anomaly", "Brief alarm"}}) {
    const std::string_view wanted = kind;
    if (any([&](const StoredEvent& e) { return e.is_open() && counts(e) && e.body["kind"] == wanted; }))
      return {"amber", words};
  }
  if (any([](const StoredEvent& e) { return !e.is_open(); })) return {"amber", "An event awaits an answer"};
  return {"green", "Healthy"};
}

}  // namespace

Json board_json(const StateStore& state_store) {
  Json assets = Json::array();
  for (const Database::Row& row : state_store.db().run("SELECT name, version, status FROM assets ORDER BY name")) {
    const std::string& name = row[0];
    std::vector<StoredEvent> events =
        find_events(state_store, {.asset = name, .only_open = true, .most = kMostOpenShown});
    const Json status = row[2].empty() ? Json::object() : Json::parse(row[2]);
    std::vector<StoredEvent> waiting = awaiting_answer(state_store, name, status.value("rows", std::size_t{0}));
    std::move(waiting.begin(), waiting.begin() + std::min<std::ptrdiff_t>(std::ssize(waiting), kMostWaitingShown),
              std::back_inserter(events));
    const bool watched = state_store.is_watched(name);
    const auto [light, why] = light_of(events, watched, !row[2].empty(), trouble_of(state_store, name, status));
    Json asset{{"name", name},
               {"version", std::stoull(row[1])},
               {"light", light},
               {"condition", why},
               {"watched", watched},
               {"awaiting_answer", waiting.size()},
               {"undelivered", undelivered(state_store, name)},
               {"events", Json::array()}};
    asset.update(status);
    if (asset.contains("source")) asset["source"] = without_credentials(asset["source"]);  // format 1 stored the user
    for (const StoredEvent& event : events) asset["events"].push_back(event.shown());
    assets.push_back(std::move(asset));
  }
  return {{"assets", assets}};
}

}  // namespace andon::line
