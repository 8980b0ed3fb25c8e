#include "agents/llm/method_choices.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"
#include "methods/catalogue.hpp"
#include "methods/generated/script.hpp"

namespace andon {
namespace {

constexpr std::size_t kMostSettings = 3;
constexpr std::size_t kNameBytes = 40;
constexpr std::size_t kIdeaBytes = 400;
constexpr double kNotableShare = 0.1;  // of the budget, from which a method's cost is mentioned

std::string line_of(const Method& method) {
  std::vector<std::string> presets;
  presets.reserve(method.params.size());
  for (const ParamSpec& param : method.params) presets.push_back(fmt::format("{}={}", param.name, param.preset));
  return fmt::format("\n{}{}: {}", method.name, presets.empty() ? "" : fmt::format("({})", fmt::join(presets, " ")),
                     method.summary);
}

/// Matches by name or alias. If it is `optional`, a field that was left out takes the first on offer.
std::string chosen(const Json& answer, const char* field, const std::vector<std::string>& offered, bool optional) {
  const std::string name = text_at(answer, fmt::format("/{}", field).c_str());
  if (offered.empty() || (optional && trim(name).empty())) return offered.empty() ? "" : offered[0];
  if (const Method* method = find_method(name); method != nullptr && std::ranges::count(offered, method->name) > 0)
    return std::string(method->name);
  throw Error(ErrorCode::bad_plan, fmt::format("'{}' is not on offer as its {}", shortened(name, kNameBytes), field),
              "");
}

void apply_setting(const Json& setting, Plan& plan) {
  const std::string name = shortened(fold(text_at(setting, "/name")), kNameBytes);
  if (!setting.contains("value") || !setting["value"].is_number())
    throw Error(ErrorCode::bad_plan, R"(A setting is not {"name": text, "value": number})", "");
  const auto takes = [&](const Step& step) { return step.params.values.contains(name); };
  (takes(plan.features) && !takes(plan.detector) ? plan.features : plan.detector).params.values[name] =
      setting["value"].get<double>();
}

}  // namespace

MethodChoices::MethodChoices(const Brief& brief, bool may_invent)
    : brief_(brief),
      may_invent_(may_invent && brief.profile.detects() && brief.profile.kind != Kind::image &&
                  !has_curves(brief.profile.kind)) {
  for (const Method* method : usable_methods(brief.profile)) {
    if (std::ranges::count(brief.unusable, method->name) > 0) continue;
    if (method->plays(brief.profile.role())) methods_.emplace_back(method->name);
    if (method->role == Role::features) features_.emplace_back(method->name);
    if ((method->provides & kScaled) != 0) scalings_.emplace_back(method->name);
  }
}

std::string MethodChoices::catalogue() const {
  std::string text = "Methods, with their parameters' defaults:";
  for (const std::string& name : methods_) {
    text += line_of(method_named(name));
    const double seconds =
        estimated_seconds(plan_around(method_named(name), brief_.profile), brief_.fitting, brief_.scored_rows);
    if (seconds > kNotableShare * brief_.budget_seconds) text += fmt::format(" Takes {:.0f} s.", seconds);
  }
  if (may_invent_)
    text +=
        "\nYou may also name a detector that is not listed, and say in \"idea\" how it works. It will be written in "
        "Python. For a listed one, leave \"idea\" empty.";
  for (const auto& [title, names] : {std::pair{"Features", &features_}, {"Scalings", &scalings_}}) {
    if (!names->empty()) text += fmt::format("\n\n{}:", title);
    for (const std::string& name : *names) text += line_of(method_named(name));
  }
  return text;
}

Json MethodChoices::ask(const LlmRole& llm_role, Question question, const std::vector<std::string>& methods,
                        std::size_t count, bool with_settings, const Context& ctx) const {
  using namespace schemas;
  Json fields{{"method", may_invent_ ? text(kNameBytes) : one_of(methods)}};
  if (may_invent_) fields["idea"] = text(kIdeaBytes);
  if (!features_.empty()) fields["features"] = one_of(features_);
  if (!scalings_.empty()) fields["scaling"] = one_of(scalings_);
  std::vector<std::string> form;
  for (const auto& field : fields.items()) form.push_back(fmt::format(R"("{}": ...)", field.key()));
  if (with_settings) form.emplace_back(R"("settings": [])");
  if (with_settings)
    fields["settings"] = list(object({{"name", text(kNameBytes)}, {"value", number()}}), 0, kMostSettings);
  question.schema = object({{"plans", list(object(fields), count, count)}});
  question.insertions["form"] = fmt::format(R"({{"plans": [{{{}}}]}})", fmt::join(form, ", "));
  Json plans = llm_role.ask(question, ctx)["plans"];
  if (plans.size() > count) plans.erase(plans.begin() + static_cast<std::ptrdiff_t>(count), plans.end());
  return plans;
}

Json MethodChoices::ask_for_plans(const LlmRole& llm_role, const Json& data, std::size_t count,
                                  const Context& ctx) const {
  return ask(llm_role, {.prompt = "strategist", .data = data, .insertions = {{"catalogue", catalogue()}}}, methods_,
             count, true, ctx);
}

Json MethodChoices::ask_for_repairs(const LlmRole& llm_role, std::span<const Rejection> rejected,
                                    std::span<const Plan> accepted, bool again, const Context& ctx) const {
  // A small model repeats itself for as long as it may.
  std::vector<std::string> unused = methods_;
  for (const Plan& plan : accepted) std::erase(unused, plan.detector.method);
  const std::vector<std::string>& offered = unused.size() >= rejected.size() ? unused : methods_;
  Json data{{"accepted", Json::array()},
            {"rejected", Json::array()},
            {"plans_wanted", rejected.size()},
            {"methods_on_offer", offered}};
  if (!features_.empty()) data["features_on_offer"] = features_;
  if (!scalings_.empty()) data["scalings_on_offer"] = scalings_;
  for (const Plan& plan : accepted) data["accepted"].push_back(json_of(plan)["method"]);
  for (const Rejection& rejection : rejected) {
    Json entry{{"plan", compact(rejection.plan).size() > 4 * kIdeaBytes ? Json("too long") : rejection.plan},
               {"error", rejection.error}};
    if (std::ranges::count(data["rejected"], entry) == 0) data["rejected"].push_back(std::move(entry));
  }
  return ask(llm_role, {.prompt = "repair", .data = data}, offered, rejected.size(), !again, ctx);
}

Plan MethodChoices::plan_in(const Json& answer) const {
  const std::string name(trim(shortened(text_at(answer, "/method"), kNameBytes)));
  const bool invented = may_invent_ && !name.empty() && find_method(name) == nullptr;
  const Method& method = invented ? generated_method() : method_named(chosen(answer, "method", methods_, false));
  Plan plan =
      plan_of(method, chosen(answer, "features", features_, true), chosen(answer, "scaling", scalings_, true), brief_);
  if (invented) {
    plan.detector.invention =
        std::make_shared<Invention>(name, shortened(trim(text_at(answer, "/idea")), 2 * kIdeaBytes));
  } else {
    if (answer.contains("settings") && !answer["settings"].is_array() && !answer["settings"].empty())
      throw Error(ErrorCode::bad_plan, "Its settings are not a list", "");
    for (const Json& setting : list_at(answer, "/settings")) apply_setting(setting, plan);
  }
  plan = validated(std::move(plan), brief_.profile.kind, brief_.profile.role());
  plan = within_seconds(std::move(plan), brief_.budget_seconds / static_cast<double>(brief_.shortlist), brief_);
  if (const double seconds = estimated_seconds(plan, brief_.fitting, brief_.scored_rows);
      seconds > brief_.budget_seconds)
    throw Error(ErrorCode::bad_plan,
                fmt::format("It would take {:.3g} s, and the budget is {:.3g} s", seconds, brief_.budget_seconds), "");
  return plan;
}

Json MethodChoices::json_of(const Plan& plan) const {
  Json json{{"method", plan.detector.invention ? plan.detector.invention->name : plan.detector.method}};
  if (!features_.empty()) json["features"] = plan.features.method;
  for (const Step& step : plan.prepare) {
    if (std::ranges::count(scalings_, step.method) > 0) json["scaling"] = step.method;
  }
  json["settings"] = Json::array();
  for (const auto& [name, value] : plan.detector.params.values)
    json["settings"].push_back({{"name", name}, {"value", value}});
  return json;
}

bool same_methods(const Plan& a, const Plan& b) {
  const auto name = [](const Step* step) { return step->invention ? fold(step->invention->name) : step->method; };
  return std::ranges::equal(a.steps(), b.steps(), {}, name, name);
}

}  // namespace andon
