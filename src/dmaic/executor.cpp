#include <fmt/core.h>

#include <algorithm>

#include "dmaic/agents.hpp"

namespace andon {
namespace {

constexpr int kMostRepairs = 4;  // T_max in the paper

/// Whether the plan, which is repaired in place, was fitted in the end.
bool fit_with_repairs(Plan& plan, PlanFitter& trainer, std::vector<Attempt>& attempts, const Context& ctx) {
  const std::string proposed = describe(plan);
  for (int repairs = 0;; ++repairs) {
    try {
      trainer.add(plan, ctx);
      if (repairs > 0)
        ctx.warn(fmt::format("The plan {} did not suit the data, and was repaired to {}.", proposed, describe(plan)));
      attempts.push_back({plan, "fitted"});
      return true;
    } catch (const Error& error) {
      if (error.code() != ErrorCode::fit_failed) throw;
      const auto* repairable = dynamic_cast<const RepairableError*>(&error);
      if (repairable == nullptr || repairs == kMostRepairs) {
        ctx.warn(fmt::format("The plan {} failed: {}", proposed, error.what()));
        attempts.push_back({plan, "failed", error.what()});
        return false;
      }
      const auto& [param, value] = *repairable->repair.values.begin();
      attempts.push_back(
          {plan, "repaired", fmt::format("{}: {} Trying {} = {}.", repairable->method, error.what(), param, value)});
      for (Step* step : plan.steps()) {
        if (step->method == repairable->method) step->params.values[param] = value;
      }
    }
  }
}

class RepairingExecutor final : public Executor {
 public:
  std::string name() const override { return "embedded executor 1"; }

  std::vector<Attempt> execute(std::span<Candidate> candidates, const Brief& brief, PlanFitter& trainer,
                               const Context& ctx) const override {
    std::vector<Attempt> attempts;
    const auto wanted = static_cast<double>(std::ranges::count_if(candidates, &Candidate::chosen));
    double fitted = 0;
    double seconds = 0;
    const auto fit = [&](Candidate& candidate) {
      ctx.progress("Fitting", fitted / wanted);
      candidate.chosen = fit_with_repairs(candidate.plan, trainer, attempts, ctx);
      if (!candidate.chosen) candidate.why = "Failed: " + attempts.back().detail;
      fitted += candidate.chosen ? 1 : 0;
      seconds += candidate.chosen ? candidate.estimated_seconds : 0;
      return candidate.chosen;
    };

    std::vector<Candidate*> reserves;
    for (Candidate& candidate : candidates) {
      if (candidate.chosen) {
        fit(candidate);
      } else {
        reserves.push_back(&candidate);
      }
    }
    for (Candidate* reserve : reserves) {
      if (fitted == wanted) break;
      if (seconds + reserve->estimated_seconds > brief.budget_seconds) continue;
      if (fit(*reserve)) reserve->why = "Next in rank after a plan that failed.";
    }
    if (fitted == 0) {
      throw Error(ErrorCode::fit_failed, "No plan could be fitted",
                  fmt::format("The last failure: {} Try another method, or more rows", attempts.back().detail));
    }
    return attempts;
  }
};

}  // namespace

std::shared_ptr<const Executor> embedded_executor() { return std::make_shared<RepairingExecutor>(); }

}  // namespace andon
