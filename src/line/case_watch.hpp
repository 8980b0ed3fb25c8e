#pragma once

#include <map>

#include "line/event_log.hpp"
#include "line/repair_check.hpp"
#include "line/steps.hpp"
#include "line/traces.hpp"

namespace andon::line {

/// Follows a watch's cases. It tells of each as it opens, gets worse and closes, keeps it with its evidence, reopens
/// one that outgrows its answer, and checks repairs.
class CaseWatch {
 public:
  /// Without a `state_store` it only tells.
  CaseWatch(const DetectorModel& model, const Findings& findings, EventLog& event_log, const StateStore* state_store);

  void add(const JudgedRow& row);
  /// The cases cannot be followed any further, though they may not be over. Call this before the findings forget them.
  void interrupt();
  /// Takes in what people have answered. The first call also takes up the cases that an earlier watch left.
  void follow_answers();
  /// Call this inside the watch's transaction, after its events are stored.
  void store(bool is_catching_up);

  void save(Writer& out) const;
  /// The findings must have been loaded first.
  void load(const Reader& in);

 private:
  struct Followed {
    StoredCase stored;
    std::size_t number = 0;  // the case tracker's; 0 once that no longer has it
    std::optional<RepairCheck> check;
    std::vector<Step> steps;  // Andon's own, which are yet to be stored
    std::size_t linked = 0;   // the position up to which its events are tied to it
    std::size_t charted = 0;  // the last position that showed it when its chart was kept
  };

  std::string id_of(const Case& record) const;
  const Case* record_of(const Followed& own) const;
  void take_news(const Case& record);
  void describe(const Case& record, StoredCase& stored) const;
  void tell(Followed& own, std::string_view ending = "");
  void take_life(Followed& own, const StoredCase& answered);
  void reopen(Followed& own, std::string why);
  void reopen_if_worse(Followed& own, const CaseExtent& extent);
  void check_repair(Followed& own, const JudgedRow& row);
  void start_check(Followed& own);
  void note_back(Followed& own);
  void keep_chart(Followed& own, std::size_t last_seen);

  const DetectorModel& model_;
  const Findings& findings_;
  EventLog& event_log_;
  const StateStore* state_store_;
  std::optional<TraceWriter> traces_;
  std::map<std::string, Followed> followed_;  // by id
};

}  // namespace andon::line
