// Composes plans from the catalogue's declarations, and keeps the ten that the SOP supports most and that vary most.
#include <algorithm>
#include <map>

#include "dmaic/agents.hpp"
#include "dmaic/image_plans.hpp"
#include "methods/catalogue.hpp"

namespace andon {
namespace {

constexpr std::size_t kPlans = 10;
constexpr double kRepeatPenalty = 0.3;  // for each earlier plan with the same detector
constexpr std::size_t kMostColumnsRegressed = 300;
constexpr std::size_t kLeastRowsForGroups = 60;
constexpr double kScalingWeight = 0.1;
constexpr double kFeatureWeight = 0.3;
constexpr double kImageFeatureWeight = 1;  // they matter as much as the detector
constexpr double kFeatureHurdle = 0.5;     // a feature step that is recommended less than this counts against its plan

bool is_scaling(const Method& method) { return (method.provides & kScaled) != 0; }

bool looks_back(const Profile& profile) { return profile.kind == Kind::series && !profile.labelled(); }

Plan compose(const Method& detector, std::string_view scaling, std::string_view features, const Profile& profile) {
  const bool series = looks_back(profile);
  Plan plan{.features = {std::string(features)}, .detector = {std::string(detector.name)}};
  if (!series && profile.task_type == kUnsupervised && profile.rows >= kLeastRowsForGroups) {
    plan.detector.params = detector.pairing.among_faults;
  }
  if (series) plan.prepare.push_back({"impute_last"});
  if ((series || detector.pairing.linear) && profile.columns.size() <= kMostColumnsRegressed) {
    plan.prepare.push_back({"impute_linear"});
  } else {
    plan.prepare.push_back({"impute_nearest"});
  }
  plan.prepare.push_back({std::string(scaling)});
  if (series) plan.prepare.push_back({"follow_drift", {{{"keep_coupled", detector.pairing.relational ? 1 : 0}}}});
  if (series && detector.pairing.smoothing_rows > 0) {
    plan.smoothing = {"moving_average", {{{"window", detector.pairing.smoothing_rows}}}};
  }
  return validated(std::move(plan), profile.kind, detector.role);
}

/// Each detector's plain plan, then the variations that can change its scores.
std::vector<Plan> every_plan(const Profile& profile) {
  std::vector<const Method*> usable;
  for (const Method& method : every_method()) {
    if (method.classes_only && profile.task_type == kRegression) continue;
    if (method.suits(profile.kind) && (!method.series_only || looks_back(profile))) usable.push_back(&method);
  }
  std::vector<Plan> plans;
  const auto add = [&](Plan plan) {
    if (std::ranges::count(plans, plan) == 0) plans.push_back(std::move(plan));
  };
  // A detector made for this kind of data comes first.
  std::ranges::stable_partition(usable, [](const Method* method) { return !method->suits(Kind::table); });
  for (const Method* detector : usable) {
    if (detector->role != (profile.labelled() ? Role::predictor : Role::detector)) continue;
    add(plan_around(*detector, profile));
    for (const Method* step : usable) {
      if (is_scaling(*step) && detector->pairing.by_distance) add(compose(*detector, step->name, "none", profile));
      // Rotating the columns tells a linear detector nothing new, but a window does.
      const bool informs = detector->suits(Kind::table) && (step->series_only || !detector->pairing.linear);
      if (step->role == Role::features && informs) add(compose(*detector, "scale_standard", step->name, profile));
    }
  }
  return plans;
}

class CatalogueStrategist final : public Strategist {
 public:
  std::string name() const override { return "embedded strategist 1"; }

  std::vector<Plan> propose(const Brief& brief, const Context& /*ctx*/) const override {
    std::vector<Plan> pool = brief.profile.kind == Kind::image ? every_image_plan(brief) : every_plan(brief.profile);
    std::map<std::string, int> uses;
    std::vector<Plan> plans;
    while (plans.size() < kPlans && !pool.empty()) {
      const auto best = std::ranges::max_element(pool, {}, [&](const Plan& plan) {
        return support(plan, brief.sop) - kRepeatPenalty * uses[plan.detector.method];
      });
      ++uses[best->detector.method];
      plans.push_back(std::move(*best));
      pool.erase(best);
    }
    return plans;
  }
};

}  // namespace

Plan plan_around(const Method& detector, const Profile& profile) {
  if (profile.kind == Kind::image) return image_plan_around(detector, profile);
  return compose(detector, "scale_standard", "none", profile);
}

double support(const Plan& plan, const Sop& sop) {
  const auto weight = [&](const Step& step) {
    const auto advice = std::ranges::find(sop.methods, step.method, &Recommendation::method);
    return advice == sop.methods.end() ? 0 : advice->weight;
  };
  double total = weight(plan.detector);
  for (const Step& step : plan.prepare) {
    if (is_scaling(method_named(step.method))) total += kScalingWeight * weight(step);
  }
  if (plan.features.method == Plan().features.method) return total;
  const double importance = method_named(plan.features.method).image_only() ? kImageFeatureWeight : kFeatureWeight;
  return total + importance * (weight(plan.features) - kFeatureHurdle);
}

std::shared_ptr<const Strategist> embedded_strategist() { return std::make_shared<CatalogueStrategist>(); }

}  // namespace andon
