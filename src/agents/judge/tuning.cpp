#include "agents/judge/tuning.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "agents/judge/judge_trainer.hpp"
#include "numeric/statistics.hpp"

namespace andon {
namespace {

constexpr std::array kCautions{kFullCaution, 0.01, 0.003, 0.0};
constexpr std::array kSopWeights{0.04, 0.0};
constexpr std::array kReaches{0.2, 1000.0};
constexpr std::size_t kLeastGroups = 3;
constexpr double kStandardErrors = 2;  // more than the usual 1, since the best of many settings is partly luck
constexpr double kCoverage = 0.68;
constexpr double kLeastWidening = 0.5;
constexpr double kMostWidening = 4;

/// The most cautious come first.
std::vector<JudgeSettings> every_setting() {
  std::vector<JudgeSettings> all;
  for (const double caution : kCautions) {
    for (const double sop_weight : kSopWeights) {
      for (const double reach : kReaches) all.push_back({reach, sop_weight, caution});
    }
  }
  return all;
}

class ExpectingJudge final : public Judge {
 public:
  ExpectingJudge(const Expectation& expectation, const JudgeSettings& settings)
      : expectation_(expectation), settings_(settings) {}
  std::string name() const override { return "profile judge in training"; }
  std::vector<Candidate> rank(std::span<const Plan> plans, const Brief& brief, const Context& ctx) const override {
    return expectation_.rank(plans, brief, settings_, ctx);
  }

 private:
  const Expectation& expectation_;
  const JudgeSettings& settings_;
};

/// What one setting reached on one group that was left out.
struct LeftOut {
  double auroc = 0;
  std::vector<double> errors;  // of the predicted utilities, in uncertainties
};

std::vector<LeftOut> try_without(const std::string& group, const SetList& sets, std::span<const JudgeSettings> grid) {
  const Knowledge knowledge(sets_where(sets, [&](const Experience& set) { return set.group != group; }));
  const SetList tested = sets_where(sets, [&](const Experience& set) { return set.group == group && !set.generated; });
  std::vector<LeftOut> outcomes(grid.size());
  for (const Experience* set : tested) {
    for (const double reach : kReaches) {
      const Expectation expectation = knowledge.expect(set->brief.profile, reach);
      for (std::size_t g = 0; g < grid.size(); ++g) {
        if (grid[g].reach != reach) continue;
        const Choice choice = choice_of(ExpectingJudge(expectation, grid[g]), *set);
        outcomes[g].auroc += choice.auroc / static_cast<double>(tested.size());
        for (const Candidate& candidate : choice.ranked) {
          const double utility = set->utility(*std::ranges::find(set->records, candidate.plan, &Record::plan));
          if (const double uncertainty = candidate.uncertainty.value_or(0); uncertainty > 0)
            outcomes[g].errors.push_back(std::abs(utility - candidate.utility) / uncertainty);
        }
      }
    }
  }
  return outcomes;
}

}  // namespace

JudgeSettings tuned_settings(const SetList& sets, const Context& ctx) {
  const std::vector<std::string> groups =
      groups_of(sets_where(sets, [](const Experience& set) { return !set.generated; }));
  if (groups.size() < kLeastGroups) return {};
  const std::vector<JudgeSettings> grid = every_setting();
  std::vector<std::vector<LeftOut>> outcomes(groups.size());
  parallel_each(ctx, groups.size(), [&](std::size_t g) { outcomes[g] = try_without(groups[g], sets, grid); });

  const auto lead = [&](std::size_t of, std::size_t over) {
    std::vector<double> leads(groups.size());
    std::ranges::transform(outcomes, leads.begin(),
                           [&](const std::vector<LeftOut>& group) { return group[of].auroc - group[over].auroc; });
    return moments(leads);
  };
  std::size_t best = 0;
  for (std::size_t g = 1; g < grid.size(); ++g) best = lead(g, best).mean > 0 ? g : best;
  const double errors_allowed = kStandardErrors / std::sqrt(static_cast<double>(groups.size() - 1));
  std::size_t chosen = 0;
  while (lead(best, chosen).mean > errors_allowed * lead(best, chosen).deviation) ++chosen;

  JudgeSettings settings = grid[chosen];
  std::vector<double> errors;
  for (const std::vector<LeftOut>& group : outcomes)
    errors.insert(errors.end(), group[chosen].errors.begin(), group[chosen].errors.end());
  if (!errors.empty()) settings.widening = std::clamp(quantile(errors, kCoverage), kLeastWidening, kMostWidening);
  return settings;
}

}  // namespace andon
