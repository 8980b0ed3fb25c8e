#pragma once

#include <optional>

#include "line/state_store.hpp"

namespace andon::line {

inline constexpr std::string_view kAnomaly = "anomaly";
inline constexpr std::string_view kSkipped = "skipped";
inline constexpr std::string_view kPicture = "picture";
inline constexpr std::string_view kFault = "fault";
inline constexpr std::string_view kFalseAlarm = "false_alarm";
inline constexpr std::string_view kDowntime = "downtime";

struct StoredEvent {
  Json body;              // as docs/line.md has it
  std::size_t first = 0;  // these two are positions among the asset's scored items
  std::size_t last = 0;
  std::string evidence;  // of an anomaly: its EventSignature
  std::string answer;    // empty, or one of the three above
  std::string name;
  std::string note;
  std::string case_id;   // of the case that it is a part of, if any
  std::size_t step = 0;  // the latest that changed its answer

  std::string id() const { return body["id"]; }
  std::string title() const { return name.empty() ? id() : name; }
  bool is_open() const { return body["state"] != "closed"; }
  bool is_anomaly() const { return body["kind"] == kAnomaly; }
  /// Every event is notable, except for an alarm that chance explains.
  bool is_notable() const { return !is_anomaly() || body["beyond_chance"] == true || !body["name"].is_null(); }
  /// Gives the body with the operator's answer.
  Json shown() const;
};

/// Keeps any answer that it has.
void put_event(const StateStore& state_store, const StoredEvent& event);
/// Says whether it was answered as a false alarm or as downtime.
bool is_dismissed(const StateStore& state_store, const std::string& id);
/// Throws NotFound.
StoredEvent event_with_id(const StateStore& state_store, const std::string& id);

struct EventQuery {
  std::string asset;  // empty for all
  bool only_open = false;
  bool only_notable = false;
  std::optional<std::string> answer;
  std::size_t most = SIZE_MAX / 2;
  std::size_t since = 0;  // leaves out the events that closed before this position
};

/// Gives the newest event first.
std::vector<StoredEvent> find_events(const StateStore& state_store, const EventQuery& query);

std::vector<StoredEvent> events_of_case(const StateStore& state_store, const std::string& id);

/// Removes the oldest beyond `kept`, with their images, unless they are open, answered or notable.
void prune_events(const StateStore& state_store, const std::string& asset, std::size_t kept);

}  // namespace andon::line
