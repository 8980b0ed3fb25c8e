// A plan is data: catalogue names with parameters (DMAIC-IAD, 3.4).
#pragma once

#include <nlohmann/json_fwd.hpp>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/kind.hpp"
#include "methods/method.hpp"

namespace andon {

inline constexpr std::size_t kFolds = 5;

struct Invention;

struct Step {
  std::string method;
  Params params;
  std::shared_ptr<const Invention> invention;  // of the method "generated"

  bool operator==(const Step&) const = default;
};

struct Plan {
  std::vector<Step> prepare;
  Step features{"none"};
  Step detector;                  // or the predictor, or the forecaster
  std::optional<Step> smoothing;  // of a series' scores

  /// In the order they run on rows.
  std::vector<const Step*> steps() const;
  std::vector<Step*> steps();
  bool operator==(const Plan&) const = default;
};

/// Resolves aliases, fills in every parameter, and adds whatever preparation a step needs and the plan lacks. Throws
/// ErrorCode::bad_plan, naming the field and what is allowed. `last` is the role of `detector`.
Plan validated(Plan plan, Kind kind, Role last = Role::detector);

/// "detector", "predictor" or "forecaster".
std::string_view last_role(const Plan& plan);

/// What the Executor hands its plans to.
class PlanFitter {
 public:
  virtual ~PlanFitter() = default;
  /// Fits a valid plan. If that throws ErrorCode::fit_failed, the fitter is as it was.
  virtual void add(const Plan& plan, const Context& ctx) = 0;
};

/// Names the step's method in any RepairableError.
StagePtr fit_step(const Step& step, const Training& training, const Context& ctx);
void save_step(const Step& step, const Stage& stage, Writer out);
/// Throws ErrorCode::bad_model for a stage that a newer version saved.
void require_known_format(const Step& step, const Reader& in);
StagePtr load_step(const Step& step, const Reader& in, std::size_t inputs);

/// To cross-fit a valid plan on `healthy` and score `scored_rows`, on one nominal core.
double estimated_seconds(const Plan& plan, Shape healthy, double scored_rows);

/// one_hot > impute_median > scale_standard > knn(k=8): parameters show where they differ from their presets.
std::string describe(const Plan& plan);

void to_json(nlohmann::ordered_json& json, const Plan& plan);

/// Reads one plan, a list of plans, or a run.json's `plan`. The plans are not yet validated.
std::vector<Plan> parse_plans(std::string_view json);

}  // namespace andon
