#include "engine/plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/text.hpp"
#include "engine/forecast_plan.hpp"
#include "engine/image_plan.hpp"
#include "methods/catalogue.hpp"
#include "methods/generated/script.hpp"

namespace andon {
namespace {

constexpr std::size_t kMostPreparation = 16;

constexpr std::array<std::pair<Quality, std::string_view>, 3> kDefaultPreparation{
    {{kNumeric, "one_hot"}, {kComplete, "impute_median"}, {kScaled, "scale_standard"}}};

template <class StepType, class PlanType>
std::vector<StepType*> steps_of(PlanType& plan) {
  std::vector<StepType*> all;
  all.reserve(plan.prepare.size() + 3);
  for (StepType& step : plan.prepare) all.push_back(&step);
  all.insert(all.end(), {&plan.features, &plan.detector});
  if (plan.smoothing) all.push_back(&*plan.smoothing);
  return all;
}

void check_params(const Method& method, const Params& params) {
  for (const auto& [name, value] : params.values) {
    const auto spec = std::ranges::find(method.params, name, &ParamSpec::name);
    if (spec == method.params.end()) {
      std::vector<std::string> names;
      names.reserve(method.params.size());
      for (const ParamSpec& known : method.params) names.emplace_back(known.name);
      throw Error(ErrorCode::bad_plan, fmt::format("'{}' has no parameter '{}'", method.name, name),
                  names.empty() ? "It takes none" : "It takes " + quoted_list(names));
    }
    if (value < spec->least || value > spec->most || (spec->whole && value != std::floor(value))) {
      throw Error(ErrorCode::bad_plan, fmt::format("The parameter '{}' of '{}' is {}", name, method.name, value),
                  fmt::format("Give a {}number from {} to {}", spec->whole ? "whole " : "", spec->least, spec->most));
    }
  }
}

void require_suitable(const Method& method, Kind kind) {
  if (method.suits(kind)) return;
  if (has_curves(kind) || method.curve_features != nullptr) {
    throw Error(ErrorCode::bad_plan,
                has_curves(kind) ? fmt::format("'{}' does not work on {}s", method.name, name_of(kind))
                                 : fmt::format("'{}' needs {}s", method.name, name_of(method.curve_kind)),
                "Choose another method; `andon methods` lists them");
  }
  if (kind == Kind::image || method.image_only()) {
    throw Error(
        ErrorCode::bad_plan,
        fmt::format("'{}' {} images", method.name, method.image_only() ? "needs a folder of" : "does not work on"),
        "Choose another method; `andon methods` lists them");
  }
  throw Error(ErrorCode::bad_plan,
              fmt::format("'{}' needs a {}, and this data is a {}", method.name, method.graph_only ? "graph" : "series",
                          name_of(kind)),
              method.graph_only ? "Choose another method, or give the links with --edges"
                                : "Choose another method, or pass --kind series if the rows are in time order");
}

const Method& normalise(Step& step, Role role, Kind kind) {
  const Method& method = method_named(step.method, role);
  if (&method == &generated_method() && !step.invention) {
    throw Error(ErrorCode::bad_plan, "Generated code does not run from a plan",
                "Repeat its run with --llm-replay, or name the method with --method and --allow-generated-code");
  }
  require_suitable(method, kind);
  check_params(method, step.params);
  step.method = method.name;
  for (const ParamSpec& spec : method.params) step.params.values.emplace(spec.name, spec.preset);
  return method;
}

Plan validated_forecast(Plan plan) {
  const bool regresses = normalise(plan.detector, Role::forecaster, Kind::series).forecasting == nullptr;
  if (regresses && plan.features == Plan().features) plan.features.method = "lags";
  const Method& features = normalise(plan.features, Role::features, Kind::series);
  if (!plan.prepare.empty() || plan.smoothing ||
      (regresses ? !features.forecast_only() : plan.features != Plan().features)) {
    throw Error(ErrorCode::bad_plan, "A forecast fills gaps and scales the columns itself",
                fmt::format("Give only '{}'{}", plan.detector.method, regresses ? ", and 'lags' as its features" : ""));
  }
  return plan;
}

Plan validated_for_curves(Plan plan, Kind kind) {
  if (!plan.prepare.empty() || plan.smoothing) {
    throw Error(ErrorCode::bad_plan, fmt::format("The features of {}s have no gaps, and come scaled", name_of(kind)),
                "Give only 'features' and 'detector'");
  }
  if (plan.features == Plan().features) plan.features.method = kind == Kind::cycle ? "segment_means" : "band_spectrum";
  normalise(plan.features, Role::features, kind);
  normalise(plan.detector, Role::detector, kind);
  return plan;
}

}  // namespace

std::vector<const Step*> Plan::steps() const { return steps_of<const Step>(*this); }
std::vector<Step*> Plan::steps() { return steps_of<Step>(*this); }

Plan validated(Plan plan, Kind kind, Role last) {
  if (last == Role::forecaster) return validated_forecast(std::move(plan));
  if (has_curves(kind)) return validated_for_curves(std::move(plan), kind);
  if (const Method* features = find_method(plan.features.method); features != nullptr && features->forecast_only()) {
    throw Error(ErrorCode::bad_plan, fmt::format("'{}' is for a forecast", features->name),
                "Say how far with --forecast");
  }
  std::vector<Step> prepare;
  unsigned qualities = 0;
  if (kind == Kind::image) {
    qualities = kNumeric | kComplete;
    if (normalise(plan.detector, last, kind).image_only() && !plan.prepare.empty()) {
      throw Error(ErrorCode::bad_plan, fmt::format("'{}' takes the patches as they are", plan.detector.method),
                  "Leave out 'prepare'");
    }
    if (plan.features == Plan().features) plan.features.method = detection_of(plan).partner;
  }
  const auto provide = [&](unsigned needs) {
    for (const auto& [quality, name] : kDefaultPreparation) {
      if ((needs & ~qualities & quality) == 0) continue;
      qualities |= normalise(prepare.emplace_back(Step{std::string(name)}), Role::prepare, kind).provides;
    }
  };
  for (Step& step : plan.prepare) {
    const Method& method = normalise(step, Role::prepare, kind);
    provide(method.needs);
    qualities |= method.provides;
    prepare.push_back(step);
  }
  provide(normalise(plan.features, Role::features, kind).needs | normalise(plan.detector, last, kind).needs);
  if (plan.smoothing) normalise(*plan.smoothing, Role::smoothing, kind);
  if (method_named(plan.detector.method).graph_only && plan.features.method != Plan().features.method) {
    throw Error(ErrorCode::bad_plan, fmt::format("'{}' needs a graph's columns as they are", plan.detector.method),
                "Leave out 'features'");
  }
  if (prepare.size() > kMostPreparation) {
    throw Error(ErrorCode::bad_plan, fmt::format("'prepare' has {} steps", prepare.size()),
                fmt::format("Use at most {}", kMostPreparation));
  }
  plan.prepare = std::move(prepare);
  for (const Step* step : plan.steps()) {
    if (last != Role::predictor || !method_named(step->method).series_only) continue;
    throw Error(ErrorCode::bad_plan,
                fmt::format("'{}' looks at earlier rows, and a predictor takes each row by itself", step->method),
                "Leave that step out");
  }
  return plan;
}

std::string_view last_role(const Plan& plan) {
  const Method* method = find_method(plan.detector.method);
  return name_of(method != nullptr && method->role >= Role::predictor ? method->role : Role::detector);
}

StagePtr fit_step(const Step& step, const Training& training, const Context& ctx) {
  if (step.invention) return fit_script(*step.invention, training, ctx);
  try {
    return method_named(step.method).fit(training, step.params, ctx);
  } catch (RepairableError& error) {
    error.method = step.method;
    throw;
  }
}

void save_step(const Step& step, const Stage& stage, Writer out) {
  out.count("format", method_named(step.method).format);
  stage.save(out);
}

void require_known_format(const Step& step, const Reader& in) {
  const Method& method = method_named(step.method);
  if (in.count("format") > method.format) {
    throw Error(ErrorCode::bad_model, fmt::format("Its '{}' was saved by a newer Andon", method.name), "");
  }
}

StagePtr load_step(const Step& step, const Reader& in, std::size_t inputs) {
  require_known_format(step, in);
  return method_named(step.method).load(in, step.params, inputs);
}

double estimated_seconds(const Plan& plan, Shape healthy, double scored_rows) {
  if (is_image_plan(plan)) return image_plan_seconds(plan, healthy.rows, scored_rows);
  if (healthy.horizon > 0) return forecast_plan_seconds(plan, healthy, scored_rows);
  double nanoseconds = 0;
  for (const Step* step : plan.steps()) {
    const Method& method = method_named(step->method);
    const Cost cost = method.cost(healthy, step->params);
    const std::size_t last_fits = method.role == Role::predictor ? kFolds + 1 : kFolds;
    nanoseconds += cost.fit * static_cast<double>(step == &plan.detector ? last_fits : 1) +
                   cost.per_row * (healthy.rows + scored_rows);
    healthy.cols *= cost.widening;
  }
  return healthy.targets * nanoseconds * 1e-9;
}

std::string describe(const Plan& plan) {
  std::string text;
  std::vector<const Step*> steps = plan.steps();
  if (is_image_plan(plan)) std::ranges::rotate(steps.begin(), steps.end() - 2, steps.end() - 1);  // features come first
  for (const Step* step : steps) {
    if (step->method == Plan().features.method) continue;
    std::string changed = step->invention ? '(' + step->invention->name : "";
    for (const ParamSpec& spec : method_named(step->method).params) {
      const auto given = step->params.values.find(spec.name);
      if (given == step->params.values.end() || given->second == spec.preset) continue;
      changed += fmt::format("{}{}={}", changed.empty() ? "(" : ", ", spec.name, given->second);
    }
    text += fmt::format("{}{}{}{}", text.empty() ? "" : " > ", step->method, changed, changed.empty() ? "" : ")");
  }
  return text;
}

}  // namespace andon
