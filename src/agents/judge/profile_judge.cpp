#include <fmt/core.h>

#include "agents/judge/judge_trainer.hpp"
#include "agents/judge/tuning.hpp"

namespace andon {
namespace {

struct KnownKind {
  Knowledge knowledge;
  JudgeSettings settings;
};

void save_settings(const JudgeSettings& settings, Writer out) {
  out.number("reach", settings.reach);
  out.number("sop_weight", settings.sop_weight);
  out.number("caution", settings.caution);
  out.number("widening", settings.widening);
}

JudgeSettings settings_of(const Reader& kind, std::size_t sets) {
  // A file without settings was trained to go by experience from 15 sets on.
  if (!kind.has("settings")) return {.caution = sets < 15 ? kFullCaution : 0};
  const Reader in = kind.child("settings");
  const JudgeSettings settings{in.number("reach"), in.number("sop_weight"), in.number("caution"),
                               in.number("widening")};
  Reader::require(settings.reach > 1e-6 && settings.sop_weight >= 0 && settings.sop_weight <= 1 &&
                      settings.caution >= 0 && settings.caution <= 1 && settings.widening > 0,
                  "settings");
  return settings;
}

class ProfileJudge final : public TrainedJudge {
 public:
  ProfileJudge(JudgeTrainingOptions training_options, std::map<Kind, KnownKind> kinds)
      : TrainedJudge(std::move(training_options)), kinds_(std::move(kinds)) {}

  std::vector<Candidate> rank(std::span<const Plan> plans, const Brief& brief, const Context& ctx) const override {
    const auto found = kinds_.find(brief.profile.kind);
    if (found == kinds_.end() || found->second.knowledge.sets() == 0) {
      ctx.warn("The judge has no experience of this kind of data, so it goes by the SOP.");
      return sop_judge()->rank(plans, brief, ctx);
    }
    const JudgeSettings& settings = found->second.settings;
    const Expectation expectation = found->second.knowledge.expect(brief.profile, settings.reach);
    if (!expectation.strangeness.empty()) {
      ctx.warn(fmt::format("This data is unlike the judge's experience: {}. So it goes by {}.", expectation.strangeness,
                           brief.sop.methods.empty() ? "what did best on all sets" : "the SOP"));
    }
    return expectation.rank(plans, brief, settings, ctx);
  }

 private:
  void save(Writer out) const override {
    for (const auto& [kind, known] : kinds_) {
      Writer saved = out.append("kinds");
      saved.text("kind", name_of(kind));
      known.knowledge.save(saved);
      save_settings(known.settings, saved.child("settings"));
    }
  }

  std::map<Kind, KnownKind> kinds_;
};

}  // namespace

TrainedJudgePtr train_profile_judge(JudgeTrainingOptions training_options, const SetList& sets, const Context& ctx) {
  std::map<Kind, SetList> by_kind;
  for (const Experience* set : sets) by_kind[set->brief.profile.kind].push_back(set);
  std::map<Kind, KnownKind> kinds;
  for (const auto& [kind, alike] : by_kind)
    kinds.emplace(kind, KnownKind{Knowledge(alike), tuned_settings(alike, ctx)});
  return std::make_shared<ProfileJudge>(std::move(training_options), std::move(kinds));
}

TrainedJudgePtr load_profile_judge(JudgeTrainingOptions training_options, const Reader& in) {
  std::map<Kind, KnownKind> kinds;
  for (const Reader& saved : in.list("kinds")) {
    const std::optional<Kind> kind = kind_named(saved.text("kind"));
    Reader::require(kind.has_value(), "kind");
    Knowledge knowledge(saved);
    const JudgeSettings settings = settings_of(saved, knowledge.sets());
    kinds.emplace(*kind, KnownKind{std::move(knowledge), settings});
  }
  return std::make_shared<ProfileJudge>(std::move(training_options), std::move(kinds));
}

}  // namespace andon
