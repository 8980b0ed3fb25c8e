// The five agents of DMAIC-IAD. Each takes and gives plain values, so a language model or a trained judge can stand in.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "agents/result.hpp"
#include "engine/trainer.hpp"

namespace andon {

class Agent {
 public:
  virtual ~Agent() = default;
  /// With a version, which changes whenever the same input would give another output.
  virtual std::string name() const = 0;
};

inline constexpr std::size_t kMostCandidates = 16;
inline constexpr int kMostRepairs = 4;  // T_max in the paper

/// What is known when planning starts.
struct Brief {
  std::string task;
  Profile profile;
  Sop sop;        // empty with --no-sop
  Shape fitting;  // of the healthy rows that plans are fitted on
  double scored_rows = 0;
  double budget_seconds = 0;
  std::size_t candidates = 10;        // K in the paper
  std::size_t shortlist = 0;          // the most plans to average
  std::vector<std::string> unusable;  // methods whose weights or module cannot be had
  /// A language model's plans that the embedded Strategist would not make, and so no judge has experience of.
  std::vector<Plan> untried;
};

struct Insight {
  std::vector<std::string> keywords;
  std::map<std::string, std::string> meanings;  // by column
};

/// Measure. The statistics are computed whoever the Inspector is (agents/measure.hpp); it adds what the columns mean.
class Inspector : public Agent {
 public:
  virtual Insight inspect(const std::string& task, const Profile& profile, const Table& data,
                          const Context& ctx) const = 0;
};

/// Define. It may read the profile's kind, traits and keywords, by which memory recalls its answer.
class Consultant : public Agent {
 public:
  virtual Sop advise(const std::string& task, const Profile& profile, const Context& ctx) const = 0;
};

/// Analyze. The plans are valid, and any two differ in a method's name.
class Strategist : public Agent {
 public:
  virtual std::vector<Plan> propose(const Brief& brief, const Context& ctx) const = 0;
};

/// Improve. Runs nothing. Gives the plans best first, with its shortlist marked as chosen.
class Judge : public Agent {
 public:
  virtual std::vector<Candidate> rank(std::span<const Plan> plans, const Brief& brief, const Context& ctx) const = 0;
  /// There is none of labelled tasks, forecasts and curves, so the SOP's judge then stands in.
  virtual bool needs_experience() const { return false; }
};

/// Control. Adds the chosen candidates to the trainer, and updates them to what was really fitted.
class Executor : public Agent {
 public:
  virtual std::vector<Attempt> execute(std::span<Candidate> candidates, const Brief& brief, PlanFitter& trainer,
                                       const Context& ctx) const = 0;
};

std::shared_ptr<const Inspector> embedded_inspector();
std::shared_ptr<const Consultant> embedded_consultant();
std::shared_ptr<const Strategist> embedded_strategist();
/// Predicts from the experience that Andon ships with. For other trained judges, see judge/trained_judge.hpp.
std::shared_ptr<const Judge> profile_judge();
/// Ranks by the SOP's recommendations and the estimated cost.
std::shared_ptr<const Judge> sop_judge();
/// Keeps the plans in the order given.
std::shared_ptr<const Judge> no_judge();
std::shared_ptr<const Executor> embedded_executor();

/// Gives another plan for one that failed with `error`, or nothing. It also writes an invention's first script.
using PlanRepairer =
    std::function<std::optional<Plan>(const Plan&, const std::string& error, const Brief&, const Context&)>;
/// The embedded Executor, which turns to `mend` where it has no repair of its own.
std::shared_ptr<const Executor> mending_executor(std::string name, PlanRepairer mend);

struct Agents {
  std::shared_ptr<const Inspector> inspector = embedded_inspector();
  std::shared_ptr<const Consultant> consultant = embedded_consultant();  // null skips Define
  std::shared_ptr<const Strategist> strategist = embedded_strategist();
  std::shared_ptr<const Judge> judge = profile_judge();
  std::shared_ptr<const Executor> executor = embedded_executor();
};

/// The detectors, predictors or forecasters that suit the task, and the features and scalings that go with them.
std::vector<const Method*> usable_methods(const Profile& profile);

/// A plan of those, with the other steps that the embedded Strategist would add. Throws ErrorCode::bad_plan.
Plan plan_of(const Method& detector, std::string_view features, std::string_view scaling, const Brief& brief);

/// All that the embedded Strategist chooses from.
std::vector<Plan> plan_pool(const Brief& brief);

/// The plan that the embedded Strategist would build around one detector.
Plan plan_around(const Method& detector, const Profile& profile);

/// With fewer steps of training, if it has those and would else take longer.
Plan within_seconds(Plan plan, double seconds, const Brief& brief);

/// How strongly the SOP recommends a plan's detector, scaling and features together.
double support(const Plan& plan, const Sop& sop);

}  // namespace andon
