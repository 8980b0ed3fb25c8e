#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "agents/agents.hpp"
#include "methods/generated/script.hpp"

namespace andon {
namespace {

/// A script's trace ends with its cause.
std::string last_line(const std::string& text) { return text.substr(text.rfind('\n') + 1); }

class RepairingExecutor final : public Executor {
 public:
  RepairingExecutor(std::string name, PlanRepairer mend) : name_(std::move(name)), mend_(std::move(mend)) {}
  std::string name() const override { return name_; }

  std::vector<Attempt> execute(std::span<Candidate> candidates, const Brief& brief, PlanFitter& trainer,
                               const Context& ctx) const override {
    std::vector<Attempt> attempts;
    const auto wanted = static_cast<double>(std::ranges::count_if(candidates, &Candidate::chosen));
    double fitted = 0;
    double seconds = 0;
    const auto fit = [&](Candidate& candidate) {
      ctx.progress("Fitting", fitted / wanted);
      candidate.chosen = fit_with_repairs(candidate.plan, brief, trainer, attempts, ctx);
      if (!candidate.chosen) candidate.why = "Failed: " + last_line(attempts.back().detail);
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
      throw Error(
          ErrorCode::fit_failed, "No plan could be fitted",
          fmt::format("The last failure: {} Try another method, or more rows", last_line(attempts.back().detail)));
    }
    return attempts;
  }

 private:
  /// The next plan to try, and how it differs.
  std::optional<std::pair<Plan, std::string>> repaired(Plan plan, const Error& error, const Brief& brief,
                                                       const Context& ctx) const {
    if (const auto* repairable = dynamic_cast<const RepairableError*>(&error)) {
      const auto& [param, value] = *repairable->repair.values.begin();
      for (Step* step : plan.steps()) {
        if (step->method == repairable->method) step->params.values[param] = value;
      }
      return std::pair(plan, fmt::format("{}: {} Trying {} = {}.", repairable->method, error.what(), param, value));
    }
    const bool unwritten = plan.detector.invention && plan.detector.invention->script.empty();
    const std::optional<Plan> mended = mend_ && !unwritten ? mend_(plan, error.what(), brief, ctx) : std::nullopt;
    if (!mended) return {};
    return std::pair(*mended, fmt::format("{} The language model gave another {}.", error.what(),
                                          plan.detector.invention ? "script" : "plan"));
  }

  /// Whether the plan, which is repaired in place, was fitted in the end.
  bool fit_with_repairs(Plan& plan, const Brief& brief, PlanFitter& trainer, std::vector<Attempt>& attempts,
                        const Context& ctx) const {
    const std::string proposed = describe(plan);
    if (mend_ && plan.detector.invention && plan.detector.invention->script.empty())
      plan = mend_(plan, "", brief, ctx).value_or(plan);
    for (int repairs = 0;; ++repairs) {
      try {
        trainer.add(plan, ctx);
        if (describe(plan) != proposed)
          ctx.warn(fmt::format("The plan {} did not suit the data, and was repaired to {}.", proposed, describe(plan)));
        attempts.push_back({plan, "fitted"});
        return true;
      } catch (const Error& error) {
        if (error.code() != ErrorCode::fit_failed) throw;
        auto next = repairs == kMostRepairs ? std::nullopt : repaired(plan, error, brief, ctx);
        if (!next) {
          ctx.warn(fmt::format("The plan {} failed: {}", proposed, last_line(error.what())));
          attempts.push_back({plan, "failed", error.what()});
          return false;
        }
        attempts.push_back({std::exchange(plan, std::move(next->first)), "repaired", std::move(next->second)});
      }
    }
  }

  std::string name_;
  PlanRepairer mend_;  // may be empty
};

}  // namespace

std::shared_ptr<const Executor> embedded_executor() { return mending_executor("embedded executor 1", {}); }

std::shared_ptr<const Executor> mending_executor(std::string name, PlanRepairer mend) {
  return std::make_shared<RepairingExecutor>(std::move(name), std::move(mend));
}

}  // namespace andon
