// Composes plans from the catalogue's declarations, and keeps the ten that the SOP supports most and that vary most.
#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "agents/agents.hpp"
#include "engine/image_plan.hpp"
#include "methods/catalogue.hpp"
#include "methods/curve/curve_features.hpp"
#include "methods/deep/training.hpp"
#include "methods/generated/script.hpp"

namespace andon {
namespace {

constexpr double kSameDetectorPenalty = 0.3;  // for each earlier plan with the same detector
constexpr std::size_t kMostColumnsRegressed = 300;
constexpr std::size_t kLeastRowsForGroups = 60;
constexpr double kQuickView = 16;  // rows of window statistics
constexpr double kSlowView = 48;
constexpr std::size_t kRowsForSlowView = 480;
constexpr std::size_t kLeastWindow = 32;  // of a network that forecasts
constexpr std::size_t kMostWindow = 192;
constexpr double kFitsOfDearRegressors = 5;
constexpr double kExamplesOfDearRegressors = 2000;
constexpr std::array<std::pair<const char*, double>, 2> kSmallerForests{{{"trees", 30}, {"min_leaf", 10}}};
constexpr std::size_t kLeastForTables = 20;  // good images, from which detectors of tables can be fitted
constexpr double kFirstPlanShare = 0.9;      // of the budget
constexpr double kScalingWeight = 0.1;
constexpr double kFeatureWeight = 0.3;
constexpr double kMainFeatureWeight = 1;  // of images and curves, where they matter as much as the detector
constexpr double kFeatureHurdle = 0.5;    // a feature step that is recommended less than this counts against its plan

bool is_scaling(const Method& method) { return (method.provides & kScaled) != 0; }

bool looks_back(const Profile& profile) { return profile.kind == Kind::series && profile.detects(); }

Plan compose(const Method& detector, std::string_view scaling, std::string_view features, const Profile& profile) {
  const bool series = looks_back(profile);
  Plan plan{.features = {std::string(features)}, .detector = {std::string(detector.name)}};
  if (&detector == &generated_method()) plan.detector.invention = std::make_shared<Invention>();
  if (!series && profile.task_type == kUnsupervised && profile.rows >= kLeastRowsForGroups) {
    plan.detector.params = detector.pairing.among_faults;
  }
  if (features == "window_stats") {
    plan.features.params.values["window"] = profile.rows < kRowsForSlowView ? kQuickView : kSlowView;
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

/// Only linear regressors are cheap enough to be fitted for every step.
Plan forecast_plan(const Method& method, const Profile& profile) {
  Plan plan{.detector = {std::string(method.name)}};
  if (method.role == Role::predictor && !method.pairing.linear) {
    plan.features = {"lags", {{{"fits", kFitsOfDearRegressors}, {"examples", kExamplesOfDearRegressors}}}};
    for (const auto& [name, value] : kSmallerForests) {
      if (std::ranges::count(method.params, name, &ParamSpec::name) > 0) plan.detector.params.values[name] = value;
    }
  }
  if (method.deep && method.series_only) {
    const std::size_t wanted = std::min(2 * std::max(profile.horizon, profile.period), profile.rows / 8);
    plan.detector.params.values["window"] = static_cast<double>(std::clamp(wanted, kLeastWindow, kMostWindow));
  }
  return validated(std::move(plan), Kind::series, Role::forecaster);
}

template <class Test>
std::vector<const Method*> methods_where(Test test) {
  std::vector<const Method*> found;
  for (const Method& method : every_method()) {
    if (test(method)) found.push_back(&method);
  }
  return found;
}

std::vector<const Method*> usable_forecasters(const Profile& /*profile*/) {
  return methods_where([](const Method& method) { return method.plays(Role::forecaster); });
}

std::vector<const Method*> usable_row_methods(const Profile& profile) {
  return methods_where([&](const Method& method) {
    if (method.forecast_only() || (method.classes_only && profile.task_type == kRegression)) return false;
    const bool has_a_part = method.role == profile.role() || method.role == Role::features || is_scaling(method);
    return has_a_part && method.suits(profile.kind) && (!method.series_only || looks_back(profile));
  });
}

std::vector<Plan> every_forecast_plan(const Brief& brief) {
  const Profile& profile = brief.profile;
  std::vector<Plan> plans{forecast_plan(method_named("seasonal_naive"), profile),
                          forecast_plan(method_named("ridge"), profile)};
  for (const Method* method : usable_methods(profile)) {
    Plan plan = forecast_plan(*method, profile);
    if (std::ranges::count(plans, plan) == 0) plans.push_back(std::move(plan));
  }
  return plans;
}

/// Gives each detector's plain plan, and then the variations that can change its scores.
std::vector<Plan> every_row_plan(const Brief& brief) {
  const Profile& profile = brief.profile;
  std::vector<const Method*> usable = usable_methods(profile);
  std::vector<Plan> plans;
  const auto add = [&](Plan plan) {
    if (std::ranges::count(plans, plan) == 0) plans.push_back(std::move(plan));
  };
  // A detector made for this kind of data comes first.
  std::ranges::stable_partition(usable, [](const Method* method) { return !method->suits(Kind::table); });
  for (const Method* detector : usable) {
    if (detector->role != profile.role()) continue;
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

std::size_t turns_for(const Profile& profile) { return usual_turns(profile.rows, profile.images.framed); }

/// The usual size comes first, and then cheaper ones. Tiles are never drafted, since they are no better by themselves.
std::vector<double> sizes_for(const Method& features, const ImageProfile& images) {
  const double usual = usual_size(features, images.width, images.height);
  return {usual, std::round(0.75 * usual), std::round(0.5 * usual)};
}

/// One size serves all of its detectors, so that they can share the features. It suits the SOP's favourite.
double affordable_size(const Method& features, std::span<const Method* const> detectors, const Brief& brief) {
  const std::vector<double> sizes = sizes_for(features, brief.profile.images);
  const Method& favourite = **std::ranges::max_element(detectors, {}, [&](const Method* detector) {
    return support(image_plan(features, sizes.back(), *detector, turns_for(brief.profile)), brief.sop);
  });
  return *std::find_if(sizes.begin(), sizes.end() - 1, [&](double size) {
    return estimated_seconds(image_plan(features, size, favourite, turns_for(brief.profile)), brief.fitting,
                             brief.scored_rows) <= kFirstPlanShare * brief.budget_seconds;
  });
}

std::vector<const Method*> detectors_for(const Profile& profile) {
  std::vector<const Method*> detectors;
  for (const Method& method : image_methods()) {
    if (method.role == Role::detector) detectors.push_back(&method);
  }
  if (profile.rows >= kLeastForTables)
    detectors.insert(detectors.end(), {&method_named("knn"), &method_named("mahalanobis")});
  return detectors;
}

std::vector<const Method*> usable_image_methods(const Profile& profile) {
  std::vector<const Method*> usable = detectors_for(profile);
  for (const Method& method : image_methods()) {
    if (method.role == Role::features) usable.push_back(&method);
  }
  return usable;
}

Plan image_plan_of(const Method& detector, std::string_view name, std::string_view /*scaling*/, const Brief& brief) {
  const Method& features = method_named(name);
  return image_plan(features, affordable_size(features, detectors_for(brief.profile), brief), detector,
                    turns_for(brief.profile));
}

/// Gives each detector on each usable kind of features, at the best resolution that the budget allows.
std::vector<Plan> every_image_plan(const Brief& brief) {
  const std::vector<const Method*> detectors = detectors_for(brief.profile);
  std::vector<Plan> plans;
  for (const Method& features : image_methods()) {
    if (features.role != Role::features || std::ranges::count(brief.unusable, features.name) > 0) continue;
    const double size = affordable_size(features, detectors, brief);
    for (const Method* detector : detectors)
      plans.push_back(image_plan(features, size, *detector, turns_for(brief.profile)));
  }
  return plans;
}

Plan image_plan_around(const Method& detector, const Profile& profile) {
  const Method& features = method_named(detection_of({.detector = {std::string(detector.name)}}).partner);
  return image_plan(features, usual_size(features, profile.images.width, profile.images.height), detector,
                    turns_for(profile));
}

std::vector<const Method*> usable_curve_methods(const Profile& profile) {
  return methods_where([&](const Method& method) { return method.suits(profile.kind); });
}

Plan curve_plan(const Method& detector, std::string_view features, const Profile& profile) {
  return validated({.features = {std::string(features)}, .detector = {std::string(detector.name)}}, profile.kind);
}

/// Gives each kind of features with its partner, and then the usual features with each other detector.
std::vector<Plan> every_curve_plan(const Brief& brief) {
  const std::vector<const Method*> usable = usable_curve_methods(brief.profile);
  std::vector<Plan> plans;
  for (const Method* features : usable) {
    if (features->role == Role::features)
      plans.push_back(curve_plan(method_named(features->curve_features->partner), features->name, brief.profile));
  }
  const std::string first = plans.front().features.method;
  for (const Method* detector : usable) {
    const auto has_it = [&](const Plan& plan) { return plan.detector.method == detector->name; };
    if (detector->role == Role::detector && std::ranges::none_of(plans, has_it))
      plans.push_back(curve_plan(*detector, first, brief.profile));
  }
  return plans;
}

/// How to draft one family of plans. The members are as the functions of agents.hpp that call them.
struct PlanFamily {
  std::vector<const Method*> (*usable)(const Profile& profile);
  std::vector<Plan> (*every)(const Brief& brief);
  Plan (*of)(const Method& detector, std::string_view features, std::string_view scaling, const Brief& brief);
  Plan (*around)(const Method& detector, const Profile& profile);
};

PlanFamily family_for(const Profile& profile) {
  if (profile.kind == Kind::image) return {usable_image_methods, every_image_plan, image_plan_of, image_plan_around};
  if (has_curves(profile.kind)) {
    return {usable_curve_methods, every_curve_plan,
            [](const Method& method, std::string_view features, std::string_view /*scaling*/, const Brief& brief) {
              return curve_plan(method, features, brief.profile);
            },
            [](const Method& method, const Profile& own) { return curve_plan(method, "none", own); }};
  }
  if (profile.forecasts()) {
    return {usable_forecasters, every_forecast_plan,
            [](const Method& method, std::string_view /*features*/, std::string_view /*scaling*/, const Brief& brief) {
              return forecast_plan(method, brief.profile);
            },
            forecast_plan};
  }
  return {usable_row_methods, every_row_plan,
          [](const Method& method, std::string_view features, std::string_view scaling, const Brief& brief) {
            return compose(method, scaling, features, brief.profile);
          },
          [](const Method& method, const Profile& own) { return compose(method, "scale_standard", "none", own); }};
}

class CatalogueStrategist final : public Strategist {
 public:
  std::string name() const override { return "embedded strategist 2"; }

  std::vector<Plan> propose(const Brief& brief, const Context& /*ctx*/) const override {
    std::vector<Plan> pool = plan_pool(brief);
    std::map<std::string, int> uses;
    std::vector<Plan> plans;
    while (plans.size() < brief.candidates && !pool.empty()) {
      const auto best = std::ranges::max_element(pool, {}, [&](const Plan& plan) {
        return support(plan, brief.sop) - kSameDetectorPenalty * uses[plan.detector.method];
      });
      ++uses[best->detector.method];
      plans.push_back(within_seconds(*best, brief.budget_seconds / static_cast<double>(brief.shortlist), brief));
      pool.erase(best);
    }
    return plans;
  }
};

}  // namespace

std::vector<const Method*> usable_methods(const Profile& profile) { return family_for(profile).usable(profile); }

Plan plan_of(const Method& detector, std::string_view features, std::string_view scaling, const Brief& brief) {
  return family_for(brief.profile).of(detector, features, scaling, brief);
}

std::vector<Plan> plan_pool(const Brief& brief) {
  std::vector<Plan> pool = family_for(brief.profile).every(brief);
  // A deep method costs many times what the others do, so it needs the SOP's word.
  std::erase_if(pool, [&](const Plan& plan) {
    const std::string& name = plan.detector.method;
    return std::ranges::count(brief.unusable, name) > 0 ||
           (method_named(name).deep && std::ranges::count(brief.sop.methods, name, &Recommendation::method) == 0);
  });
  return pool;
}

Plan plan_around(const Method& detector, const Profile& profile) {
  return family_for(profile).around(detector, profile);
}

Plan within_seconds(Plan plan, double seconds, const Brief& brief) {
  if (!method_named(plan.detector.method).deep) return plan;
  double& steps = plan.detector.params.values.at(std::string(methods::kSteps.name));
  while (steps > methods::kSteps.least && estimated_seconds(plan, brief.fitting, brief.scored_rows) > seconds) {
    steps = std::max<double>(methods::kSteps.least, std::floor(0.9 * steps));
  }
  return plan;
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
  if (plan.features.method == Plan().features.method || method_named(plan.features.method).forecast_only())
    return total;
  const double importance =
      method_named(plan.features.method).suits(Kind::series) ? kFeatureWeight : kMainFeatureWeight;
  return total + importance * (weight(plan.features) - kFeatureHurdle);
}

std::shared_ptr<const Strategist> embedded_strategist() { return std::make_shared<CatalogueStrategist>(); }

}  // namespace andon
