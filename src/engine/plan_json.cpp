#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <cmath>

#include "core/parsing.hpp"
#include "engine/plan.hpp"
#include "methods/generated/script.hpp"

namespace andon {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::size_t kMostPlans = 32;

[[noreturn]] void refuse(const std::string& cause) {
  throw Error(ErrorCode::bad_plan, cause,
              R"(A plan looks like {"prepare": ["scale_robust"], "detector": {"method": "knn", "params": {"k": 5}}})");
}

Json step_json(const Step& step) {
  Json json{{"method", step.method}, {"params", Json::object()}};
  for (const auto& [name, value] : step.params.values) {
    json["params"][name] = value == std::floor(value) ? Json(static_cast<std::int64_t>(value)) : Json(value);
  }
  if (step.invention) json["invention"] = {{"name", step.invention->name}, {"idea", step.invention->idea}};
  return json;
}

Step parse_step(const Json& json, const std::string& field) {
  if (json.is_string()) return {json.get<std::string>()};
  if (!json.contains("method") || !json["method"].is_string()) refuse(fmt::format("'{}' names no method", field));
  Step step{json["method"].get<std::string>()};
  for (const auto& [key, value] : json.items()) {
    if (key == "method" || (key == "invention" && step.method == generated_method().name)) continue;
    if (key != "params" || !value.is_object()) refuse(fmt::format("'{}' of '{}' is not understood", key, field));
    for (const auto& [name, number] : value.items()) {
      if (!number.is_number()) refuse(fmt::format("The parameter '{}' of '{}' is not a number", name, step.method));
      step.params.values[name] = number.get<double>();
    }
  }
  return step;
}

Plan parse_plan(const Json& json) {
  const std::size_t main_steps = json.count("detector") + json.count("predictor") + json.count("forecaster");
  if (main_steps == 0) refuse("The plan has no 'detector', and no 'predictor' or 'forecaster'");
  if (main_steps > 1) refuse("The plan has more than one of 'detector', 'predictor' and 'forecaster'");
  Plan plan;
  for (const auto& [key, value] : json.items()) {
    if (key == "prepare") {
      if (!value.is_array()) refuse("'prepare' is not a list");
      for (const Json& step : value) plan.prepare.push_back(parse_step(step, key));
    } else if (key == "features") {
      plan.features = parse_step(value, key);
    } else if (key == "detector" || key == "predictor" || key == "forecaster") {
      plan.detector = parse_step(value, key);
    } else if (key == "smoothing") {
      if (!value.is_null()) plan.smoothing = parse_step(value, key);
    } else {
      refuse(fmt::format(
          "'{}' is not one of 'prepare', 'features', 'detector', 'predictor', 'forecaster' and 'smoothing'", key));
    }
  }
  return plan;
}

Json document_of(std::string_view text) try { return parse_json(text); } catch (const std::exception& error) {
  refuse("The plan is not valid JSON: " + cause_of(error));
}

}  // namespace

void to_json(Json& json, const Plan& plan) {
  json = {{"prepare", Json::array()}, {"features", step_json(plan.features)}};
  json[std::string(last_role(plan))] = step_json(plan.detector);
  for (const Step& step : plan.prepare) json["prepare"].push_back(step_json(step));
  if (plan.smoothing) json["smoothing"] = step_json(*plan.smoothing);
}

std::vector<Plan> parse_plans(std::string_view json) {
  const Json document = document_of(json);
  const Json& given = document.contains("plan") ? document["plan"] : document;
  if (!given.is_array()) return {parse_plan(given)};
  if (given.empty() || given.size() > kMostPlans) {
    refuse(fmt::format("The list holds {} plans, not 1 to {}", given.size(), kMostPlans));
  }
  std::vector<Plan> plans;
  for (const Json& plan : given) plans.push_back(parse_plan(plan));
  return plans;
}

}  // namespace andon
