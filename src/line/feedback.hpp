// What people can say of an asset. Each call returns `text`, the `step` that records it, and any new `version` with
// whether it was `promoted`. An answer that is refused, or that fails, stores nothing.
#pragma once

#include "baseline/roles.hpp"
#include "line/line_model.hpp"
#include "line/row_range.hpp"
#include "line/steps.hpp"

namespace andon::line {

class Answering;

struct Answer {
  std::string action;  // kFault or kFalseAlarm; for a case also kAcknowledge, kShelve, kRepaired or kNewOffset
  std::string name;    // of a fault
  std::string note;
  std::string until;                // the date or time at which shelving ends
  std::optional<std::size_t> seen;  // the latest step that the person has seen
  std::string extent;               // of the case as the person saw it, from its page or a preview
};

struct Retraining {
  std::vector<Range> healthy;  // in which unanswered events and dismissed cases count as healthy too
  std::vector<Range> excluded;
  MachineOptions machine;  // the roles that change
};

struct FeedbackHandler {
  const StateStore& state_store;
  NeuralOptions neural;
  std::optional<std::filesystem::path> experience;  // the judge's folder
  const Context& ctx;
  std::string by;
  bool is_preview = false;  // the calls then say what they would do and silence, and store nothing

  /// Answers a case or an event. Throws Conflict if another step has come since the one that was `seen`.
  Json answer(const std::string& id, const Answer& answer) const;
  Json downtime(const std::string& asset, const Range& range, const std::string& note) const;
  /// Fits the same plans on the kept rows that count as healthy, or on the kept images of good parts.
  Json retrain(const std::string& asset, const Retraining& given, const std::string& note) const;
  /// Takes back a step with all that it taught, and any later retraining that may have learnt from it.
  Json undo(std::size_t number, const std::string& note) const;
  /// Puts a version in use, and takes back the dismissals, offsets and downtime that came after it. Confirmed faults
  /// stay. Returns the asset's model with all its versions.
  Json restore(const std::string& asset, std::size_t number) const;

 private:
  Json answer_event(const std::string& id, const Answer& answer) const;
  Json answer_case(const std::string& id, const Answer& answer) const;
  Json retrain_images(Answering& answering, const Retraining& given) const;
};

}  // namespace andon::line
