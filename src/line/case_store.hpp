// An asset's cases as they are stored: what the watch has found, and what people have said of it.
#pragma once

#include <optional>

#include "engine/case_extent.hpp"
#include "line/event_store.hpp"

namespace andon::line {

// A case's status is one of these, or kFault.
inline constexpr std::string_view kNew = "new";
inline constexpr std::string_view kAcknowledged = "acknowledged";
inline constexpr std::string_view kShelved = "shelved";
inline constexpr std::string_view kNoFault = "no_fault";
inline constexpr std::string_view kSilenced = "silenced";  // by the dismissal of an earlier case

// How the check of a repair stands.
inline constexpr std::string_view kChecking = "checking";
inline constexpr std::string_view kBack = "back";
inline constexpr std::string_view kNotBack = "not_back";

/// The part of a case that steps change.
struct CaseLife {
  std::string status{kNew};
  std::string name;  // of the fault that was found
  std::string note;
  std::string reopened;     // why, in a sentence
  std::string silenced_by;  // the id of the dismissed case
  double until = 0;         // of a shelved case. These two are in seconds since 1970
  double acknowledged = 0;  // when a person first answered it in any way
  std::string repair;
  std::size_t repaired_at = 0;       // the position of the first row after the repair
  std::optional<CaseExtent> hold;    // beyond which it reopens
  std::optional<CaseExtent> lesson;  // up to which later cases are silenced
  std::size_t version = 0;           // the first that was made after its dismissal
  bool is_by_event = false;          // it got its status from the answer to one of its events

  bool is_dismissed() const { return status == kNoFault || status == kSilenced; }
  bool is_closed() const { return status == kFault || status == kNoFault; }
  /// Whether receivers hear nothing of it for now.
  bool is_quiet() const { return is_dismissed() || status == kShelved; }
  void reopen(std::string why);

  static CaseLife from(const Json& json);
  Json json() const;
};

struct StoredCase {
  Json body;  // as docs/line.md has it
  CaseExtent extent;
  std::size_t first = 0;  // these three are the positions of its onset, its opening, and the row that last showed it
  std::size_t opened = 0;
  std::size_t last = 0;
  double date = 0;    // of its opening by the rows' calendar, or `raised` where they have none
  double raised = 0;  // by this computer's clock
  bool is_ongoing = true;
  bool is_season = false;
  CaseLife life;
  std::size_t step = 0;  // the latest that changed its life

  std::string id() const { return body["id"]; }
  std::string asset() const { return body["asset"]; }
  const std::string& sensor() const { return extent.sensors.front().name; }
  bool calls_out() const { return extent.kind <= CaseKind::sensor; }
  /// A fault began before its estimated onset, by about as long as it then took to open.
  std::size_t earliest() const { return first - std::min(first, opened - std::min(opened, first)); }
  /// Whether it is a fault for all that is known. It may be one that the watch has lost, as it does with a new fit.
  bool may_go_on() const;
  bool is_followed() const { return is_ongoing || may_go_on() || life.repair == kChecking; }
  int attention() const;
  /// Gives the body with its life.
  Json shown() const;
};

void put_case(const StateStore& state_store, const StoredCase& stored);
std::optional<StoredCase> find_case(const StateStore& state_store, const std::string& id);
/// Throws NotFound.
StoredCase case_with_id(const StateStore& state_store, const std::string& id);

/// An empty text matches all.
struct CaseQuery {
  std::string asset;
  std::string sensor;  // the leading one
  std::string status;
  bool only_needy = false;  // those that need attention, the most urgent first
  std::size_t since = 0;    // leaves out the cases that ended before this position
  std::size_t most = SIZE_MAX / 2;
  std::size_t skipped = 0;
};

/// Gives the newest case first.
std::vector<StoredCase> find_cases(const StateStore& state_store, const CaseQuery& query);

/// Gives the cases of the same kind that led with the same sensor on the same side, the newest first. They are the
/// asset's earlier ones, and then those of other assets that have been closed.
std::vector<StoredCase> like_cases(const StateStore& state_store, const StoredCase& stored, std::size_t most);

/// Ties to the case those events from position `from` on that overlap it and name one of its sensors.
void link_events(const StateStore& state_store, const StoredCase& stored, std::size_t from);

}  // namespace andon::line
