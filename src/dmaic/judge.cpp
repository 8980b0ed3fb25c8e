#include <fmt/core.h>

#include <algorithm>

#include "dmaic/agents.hpp"
#include "pipeline/images/image_plan.hpp"

namespace andon {
namespace {

constexpr double kCostWeight = 0.2;     // the utility lost by a plan that takes the whole budget
constexpr double kRepeatPenalty = 0.2;  // for each better plan with the same detector: averaging gains from variety

std::vector<Candidate> costed(std::span<const Plan> plans, const Brief& brief) {
  std::vector<Candidate> candidates;
  for (const Plan& plan : plans) {
    candidates.push_back(
        {.plan = plan, .estimated_seconds = estimated_seconds(plan, brief.fitting, brief.scored_rows)});
  }
  return candidates;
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

/// Takes the candidates in order while the shortlist and the budget have room.
void shortlist(std::span<Candidate> ranked, const Brief& brief, const Context& ctx) {
  std::size_t chosen = 0;
  double seconds = 0;
  for (Candidate& candidate : ranked) {
    const double added = candidate.estimated_seconds - shared_seconds(candidate.plan, ranked, brief);
    if (chosen == brief.shortlist) {
      candidate.why = reason_to_pass_over(candidate, ranked, brief.sop);
    } else if (seconds + added > brief.budget_seconds) {
      candidate.why = fmt::format("Its estimated {:.2g} s does not fit what is left of the budget of {:.3g} s.", added,
                                  brief.budget_seconds);
    } else {
      candidate.chosen = true;
      candidate.why = reason_to_choose(candidate, brief.sop);
      seconds += added;
      ++chosen;
    }
  }
  if (chosen > 0) return;
  Candidate& cheapest = *std::ranges::min_element(ranked, {}, &Candidate::estimated_seconds);
  cheapest.chosen = true;
  cheapest.why = "The cheapest plan, since none fits the budget.";
  ctx.warn(fmt::format("No plan fits the budget of {:.3g} s, so the cheapest runs, at an estimated {:.2g} s.",
                       brief.budget_seconds, cheapest.estimated_seconds));
}

class SopJudge final : public Judge {
 public:
  std::string name() const override { return "sop judge 1"; }

  std::vector<Candidate> rank(std::span<const Plan> plans, const Brief& brief, const Context& ctx) const override {
    std::vector<Candidate> candidates = costed(plans, brief);
    for (Candidate& candidate : candidates) {
      const double cost = std::min(1.0, candidate.estimated_seconds / brief.budget_seconds);
      // Without an SOP, cost alone would choose the weakest plans; the Strategist's order is the better guide.
      const double place =
          brief.sop.methods.empty() ? 1 - 0.1 * static_cast<double>(&candidate - candidates.data()) : 0;
      candidate.utility = support(candidate.plan, brief.sop) + place - kCostWeight * cost;
    }
    for (auto next = candidates.begin(); next != candidates.end(); ++next) {
      const auto best = std::ranges::max_element(next, candidates.end(), {}, &Candidate::utility);
      std::rotate(next, best, best + 1);
      for (Candidate& later : std::span(next + 1, candidates.end())) {
        if (later.plan.detector.method == next->plan.detector.method) later.utility -= kRepeatPenalty;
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

double shared_seconds(const Plan& plan, std::span<const Candidate> others, const Brief& brief) {
  const bool shared = is_image_plan(plan) && std::ranges::any_of(others, [&](const Candidate& other) {
                        return other.chosen && other.plan.features == plan.features;
                      });
  return shared ? feature_seconds(plan.features, brief.fitting.rows + brief.scored_rows) : 0;
}

std::shared_ptr<const Judge> sop_judge() { return std::make_shared<SopJudge>(); }
std::shared_ptr<const Judge> no_judge() { return std::make_shared<NoJudge>(); }

}  // namespace andon
