#include "tasks/inspect/calibrate.hpp"

#include <algorithm>

#include "tasks/inspect/agent.hpp"

namespace andon::inspection {
namespace {

constexpr std::size_t kMostCues = 3;

class Calibrator {
 public:
  Calibrator(std::span<const Subject> references, const Kit& kit, const Concurrently& concurrently)
      : kit_(kit), concurrently_(concurrently) {
    for (const Subject& reference : references) subjects_.push_back(&reference);
  }

  Calibrated run(const Context& ctx) && {
    try {
      remember();
      if (kit_.templates && kit_.settings.uses(Feature::calibration)) weigh_candidates();
      if (kit_.settings.uses(Feature::hard_normal)) write_note(ctx);
    } catch (const ServiceError& error) {
      fail(error.what());
    }
    return {std::move(memory_), failure_};
  }

 private:
  void fail(const std::string& reason) {
    if (failure_.empty()) failure_ = reason;
  }

  std::vector<AgentVerdict> judge_all(std::string_view task, const Memory& memory) const {
    std::vector<AgentVerdict> judgements(subjects_.size());
    concurrently_(task, subjects_.size(), [&](std::size_t i, const Context& ctx) {
      std::vector<Step> steps;
      judgements[i] = judge(*subjects_[i], kit_, memory, steps, ctx);
    });
    return judgements;
  }

  std::vector<Outcome> outcomes_with(const Memory& memory) const {
    std::vector<Outcome> outcomes;
    for (const AgentVerdict& agent_verdict : judge_all("Trying the note", memory)) {
      if (agent_verdict.failed) throw ServiceError(agent_verdict.reason);
      outcomes.push_back(agent_verdict.outcome);
    }
    return outcomes;
  }

  /// Equations 11 and 16.
  void remember() {
    const std::vector<AgentVerdict> judgements = judge_all("Calibrating on good images", {});
    std::vector<const Subject*> judged;
    for (std::size_t i = 0; i < judgements.size(); ++i) {
      const AgentVerdict& one = judgements[i];
      if (one.failed) {
        fail(one.reason);
        continue;
      }
      judged.push_back(subjects_[i]);
      memory_.references.push_back({subjects_[i]->file.sha256, subjects_[i]->look, one.captions,
                                    one.evidence.general_margin, one.evidence.margin, one.outcome, one.reason});
    }
    subjects_ = judged;
  }

  std::vector<Relation> relations_to(const Reference& reference, const Context& ctx) const {
    const std::vector<std::string> candidates = kit_.templates->candidates.all();
    Json data = kit_.brief();
    data["captions"] = reference.captions;
    for (std::size_t c = 0; c < candidates.size(); ++c) data["descriptions"][std::to_string(c + 1)] = candidates[c];
    const Json numbers =
        schemas::list({{"type", "integer"}, {"minimum", 1}, {"maximum", candidates.size()}}, 0, candidates.size());
    const Json answer =
        kit_.vision_model.ask({"relations", data, schemas::object({{"fit", numbers}, {"conflict", numbers}})}, ctx);

    std::vector<Relation> relations(candidates.size());
    for (std::size_t c = 0; c < candidates.size(); ++c) {
      const auto listed = [&](const char* key) {
        return std::ranges::count(answer[key], Json(c + 1)) +
                   std::ranges::count(answer[key], Json(std::to_string(c + 1))) >
               0;
      };
      if (listed("fit") != listed("conflict")) relations[c] = listed("fit") ? Relation::fit : Relation::conflict;
    }
    return relations;
  }

  /// Equations 12 and 13.
  void weigh_candidates() {
    const std::vector<Reference>& references = memory_.references;
    std::vector<std::vector<Relation>> relations(references.size());
    std::vector<std::vector<double>> strengths(references.size());
    concurrently_("Weighing the candidates", references.size(), [&](std::size_t i, const Context& ctx) {
      relations[i] = relations_to(references[i], ctx);
      strengths[i] = matching_strengths(kit_.vision_model.embed(references[i].captions, ctx), *kit_.templates);
    });
    memory_.weights.assign(kit_.templates->embeddings.rows(), kNeutralWeight);
    for (std::size_t i = 0; i < references.size(); ++i) {
      update_weights(memory_.weights, kit_.templates->candidates.anomalous.size(), relations[i], strengths[i],
                     references[i].margin > 0);
    }
  }

  std::vector<std::string> hard_normal_cues() const {
    std::vector<Json> cues(subjects_.size(), Json::array());
    concurrently_("Learning from false alarms", cues.size(), [&](std::size_t i, const Context& ctx) {
      if (memory_.references[i].outcome != Outcome::anomalous) return;
      Json data = kit_.brief();
      data["reason"] = memory_.references[i].reason;
      const Json schema = schemas::object({{"cues", schemas::list(schemas::text(120), 1, kMostCues)}});
      cues[i] = kit_.vision_model.ask({"hard_normal", data, schema, {}, {subjects_[i]->image}}, ctx)["cues"];
    });
    std::vector<std::string> all;
    for (const Json& list : cues) std::ranges::copy(texts_in(list, kMostCues, 300), std::back_inserter(all));
    return all;
  }

  void write_note(const Context& ctx) {
    Json data = kit_.brief();
    data["cues"] = hard_normal_cues();
    if (data["cues"].empty()) return;
    memory_.note =
        words_at(kit_.vision_model.ask({"note", data, schemas::object({{"note", schemas::text(400)}})}, ctx), "/note");
    if (memory_.note.empty()) return;

    // The pass without the note is repeated, so that it gets no credit for what the weights have mended.
    const std::vector<Outcome> before = outcomes_with(memory_);
    if (std::ranges::count(before, Outcome::normal) == std::ssize(before)) return;
    Memory trial = memory_;
    trial.validation = Validation{.right_after = 1};  // which enables the note
    memory_.validation = validate(before, outcomes_with(trial));
  }

  const Kit& kit_;
  const Concurrently& concurrently_;
  std::vector<const Subject*> subjects_;  // after `remember`, one for each of the memory's references
  Memory memory_;
  std::string failure_;
};

}  // namespace

Calibrated calibrate(std::span<const Subject> references, const Kit& kit, const Concurrently& concurrently,
                     const Context& ctx) {
  return Calibrator(references, kit, concurrently).run(ctx);
}

}  // namespace andon::inspection
