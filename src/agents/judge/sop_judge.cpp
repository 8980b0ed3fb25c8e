// The judges that need no experience.
#include <fmt/core.h>

#include <algorithm>

#include "agents/judge/shortlist.hpp"
#include "methods/catalogue.hpp"

namespace andon {
namespace {

constexpr double kWholeBudgetCost = 0.2;  // the utility lost by a plan that takes the whole budget
constexpr double kModelDoubt = 0.2;       // that lost by a language model's own variation
constexpr double kRepeatPenalty = 0.3;    // for each better plan that is like it: averaging gains from variety
constexpr double kSameScalingPenalty = 0.03;

/// Plans with the same features of rows err together. Those of images and curves are shared on purpose.
bool are_alike(const Plan& a, const Plan& b) {
  const std::string& features = a.features.method;
  return a.detector.method == b.detector.method ||
         (features == b.features.method && features != Plan().features.method &&
          method_named(features).suits(Kind::series));
}

std::string reason_to_choose(const Candidate& candidate, const Sop& sop) {
  const auto advice = std::ranges::find(sop.methods, candidate.plan.detector.method, &Recommendation::method);
  return advice == sop.methods.end() ? "Among the first plans that fit the budget." : advice->why;
}

std::string reason_to_pass_over(const Candidate& candidate, std::span<const Candidate> all, const Sop& sop) {
  const std::string& detector = candidate.plan.detector.method;
  const std::string_view role = last_role(candidate.plan);
  if (std::ranges::any_of(
          all, [&](const Candidate& other) { return other.chosen && other.plan.detector.method == detector; })) {
    return fmt::format("A chosen plan already has this {}.", role);
  }
  if (sop.methods.empty()) return "The shortlist was full.";
  const auto advice = std::ranges::find(sop.methods, detector, &Recommendation::method);
  if (advice == sop.methods.end()) return fmt::format("The SOP does not recommend this {}.", role);
  return fmt::format("The SOP gives this {} {:.2f} of 1, and the shortlist was full.", role, advice->weight);
}

void shortlist(std::span<Candidate> ranked, const Brief& brief, const Context& ctx) {
  choose_in_order(ranked, brief, ctx);
  for (Candidate& candidate : ranked) {
    if (!candidate.why.empty()) continue;
    candidate.why =
        candidate.chosen ? reason_to_choose(candidate, brief.sop) : reason_to_pass_over(candidate, ranked, brief.sop);
  }
}

class SopJudge final : public Judge {
 public:
  std::string name() const override { return "sop judge 2"; }

  std::vector<Candidate> rank(std::span<const Plan> plans, const Brief& brief, const Context& ctx) const override {
    std::vector<Candidate> candidates = costed(plans, brief);
    for (Candidate& candidate : candidates) {
      const double cost = std::min(1.0, candidate.estimated_seconds / brief.budget_seconds);
      // Without an SOP, cost alone would choose the weakest plans; the Strategist's order is the better guide.
      const double place =
          brief.sop.methods.empty() ? 1 - 0.1 * static_cast<double>(&candidate - candidates.data()) : 0;
      candidate.utility = support(candidate.plan, brief.sop) + place - kWholeBudgetCost * cost -
                          (is_untried(candidate.plan, brief) ? kModelDoubt : 0);
    }
    for (auto next = candidates.begin(); next != candidates.end(); ++next) {
      const auto best = std::ranges::max_element(next, candidates.end(), {}, &Candidate::utility);
      std::rotate(next, best, best + 1);
      for (Candidate& later : std::span(next + 1, candidates.end())) {
        if (are_alike(later.plan, next->plan)) later.utility -= kRepeatPenalty;
        if (scaling_of(later.plan) == scaling_of(next->plan)) later.utility -= kSameScalingPenalty;
      }
    }
    shortlist(candidates, brief, ctx);
    return candidates;
  }
};

class NoJudge final : public Judge {
 public:
  std::string name() const override { return "no judge"; }

  std::vector<Candidate> rank(std::span<const Plan> plans, const Brief& brief, const Context& ctx) const override {
    std::vector<Candidate> candidates = costed(plans, brief);
    shortlist(candidates, brief, ctx);
    return candidates;
  }
};

}  // namespace

std::shared_ptr<const Judge> sop_judge() { return std::make_shared<SopJudge>(); }
std::shared_ptr<const Judge> no_judge() { return std::make_shared<NoJudge>(); }

}  // namespace andon
