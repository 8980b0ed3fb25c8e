// The record of who changed what and when. A step keeps how things stood before it, so that it can be undone.
#pragma once

#include "line/case_store.hpp"

namespace andon::line {

/// Someone else's step, or Andon's own, stands in the way of an answer.
class Conflict : public Error {
 public:
  Conflict(const std::string& cause, const std::string& remedy) : Error(ErrorCode::bad_usage, cause, remedy) {}
};

// A step's action is one of these, or an event's answer.
inline constexpr std::string_view kAcknowledge = "acknowledge";
inline constexpr std::string_view kShelve = "shelve";
inline constexpr std::string_view kRepaired = "repaired";
inline constexpr std::string_view kNewOffset = "new_offset";
inline constexpr std::string_view kRetrain = "retrain";
inline constexpr std::string_view kRestore = "restore";
inline constexpr std::string_view kUndo = "undo";
inline constexpr std::string_view kReopen = "reopen";  // this one and kBack are Andon's own

struct Step {
  std::string asset;
  std::string action;
  std::string by;    // empty for Andon itself
  std::string text;  // what it did, as a sentence
  std::string note;
  std::size_t number = 0;  // `add_step` sets these three
  double at = 0;
  std::size_t version_before = 0;
  std::size_t version = 0;  // that it put in use, if any
  std::size_t undone_by = 0;
  std::size_t next_version = 0;  // the number that the next version gets; known only to a step that was just added

  bool can_be_undone() const { return !by.empty() && undone_by == 0 && action != kUndo && action != kRestore; }
  /// Such as "Step 4, by Kim at 2024-03-13T06:00:00Z: Acknowledged."
  std::string in_words() const;
  Json shown() const;
};

// Call these inside a transaction.

Step add_step(const StateStore& state_store, Step step);
/// Notes that the step has put this version in use.
void set_version(const StateStore& state_store, Step& step, std::size_t version);
/// Stores the case's life, and leaves the rest of it as the watch last stored it. Returns the whole case.
StoredCase set_life(const StateStore& state_store, const Step& step, const std::string& id, CaseLife life);
/// Call it before adding the version that the answer makes, so that restoring an earlier one takes a dismissal back.
void set_answer(const StateStore& state_store, const Step& step, const StoredEvent& event);

/// Throws NotFound.
Step step_with_number(const StateStore& state_store, std::size_t number);
/// Gives the steps that changed a case or an event, the oldest first.
std::vector<Step> steps_of(const StateStore& state_store, const std::string& id);
/// Gives the steps after number `after`, the newest first. An empty `asset` stands for all.
std::vector<Step> latest_steps(const StateStore& state_store, const std::string& asset, std::size_t most,
                               std::size_t after = 0);

/// A case or an event that a step changed.
struct Change {
  std::string id;
  Json before;  // a case's life, or an event's `answer`, `name` and `note`

  bool is_of_case() const { return before.contains("status"); }
};
std::vector<Change> changes_of(const StateStore& state_store, const Step& step);

/// Throws Conflict, which names the latest step of that case or event.
[[noreturn]] void refuse_as_answered(const StateStore& state_store, const std::string& id);

/// Reopens the shelved cases whose date has come.
void end_shelving(const StateStore& state_store);

}  // namespace andon::line
