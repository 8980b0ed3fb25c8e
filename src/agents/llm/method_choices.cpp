#include "agents/llm/method_choices.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "core/text.hpp"
#include "methods/catalogue.hpp"
#include "methods/generated/script.hpp"

namespace andon {
namespace {

constexpr std::size_t kMostAdvice = 10;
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

/// Takes "k=6", or {"name": "k", "value": 6}.
std::pair<std::string, Json> name_and_value(const Json& setting) {
  if (!setting.is_string()) return {text_at(setting, "/name"), setting.contains("value") ? setting["value"] : Json()};
  const std::string text = shortened(setting.get<std::string>(), 2 * kNameBytes);
  const std::size_t sign = text.find('=');
  return {text.substr(0, sign), Json::parse(text.substr(sign + 1), nullptr, false)};
}

void apply_setting(const Json& setting, Plan& plan) {
  const auto [said, value] = name_and_value(setting);
  const std::string name = shortened(fold(trim(said)), kNameBytes);
  if (!value.is_number()) throw Error(ErrorCode::bad_plan, R"(A setting is not "name=number")", "");
  const auto takes = [&](const Step& step) { return step.params.values.contains(name); };
  (takes(plan.features) && !takes(plan.detector) ? plan.features : plan.detector).params.values[name] =
      value.get<double>();
}

void add_once(std::vector<std::string>& names, const std::string& name) {
  if (!name.empty() && std::ranges::count(names, name) == 0) names.push_back(name);
}

/// Gives half and twice the value of each parameter, as far as its range allows.
std::vector<std::string> other_settings(const Step& step) {
  std::vector<std::string> settings;
  for (const ParamSpec& param : method_named(step.method).params) {
    const double usual = step.params.values.at(std::string(param.name));
    for (const double factor : {0.5, 2.0}) {
      const double value = param.whole ? std::round(factor * usual) : factor * usual;
      if (value != usual && value >= param.least && value <= param.most)
        settings.push_back(fmt::format("{}={}", param.name, value));
    }
  }
  return settings;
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
  for (const Plan& plan : plan_pool(brief)) offer(plan);
}

bool MethodChoices::is_valid(const Json& answer) const try {
  plan_in(answer);
  return true;
} catch (const Error& error) {
  if (error.code() != ErrorCode::bad_plan) throw;
  return false;
}

void MethodChoices::offer(const Plan& plan) {
  Json answer = json_of(plan);
  answer.erase("settings");
  if (!is_valid(answer)) return;
  auto known = std::ranges::find(offers_, plan.detector.method, &Offer::method);
  if (known == offers_.end())
    known = offers_.insert(known, {.method = plan.detector.method, .settings = other_settings(plan.detector)});
  add_once(known->features, text_at(answer, "/features"));
  add_once(known->scalings, text_at(answer, "/scaling"));
  std::erase_if(known->settings, [&](const std::string& setting) {
    answer["settings"] = Json::array({setting});
    return !is_valid(answer);
  });
}

std::string MethodChoices::catalogue() const {
  std::string text = "Methods, with their parameters' defaults:";
  std::vector<std::string> features;
  std::vector<std::string> scalings;
  for (const Offer& offer : offers_) {
    text += line_of(method_named(offer.method));
    const double seconds =
        estimated_seconds(plan_around(method_named(offer.method), brief_.profile), brief_.fitting, brief_.scored_rows);
    if (seconds > kNotableShare * brief_.budget_seconds) text += fmt::format(" Takes {:.0f} s.", seconds);
    for (const std::string& name : offer.features) add_once(features, name);
    for (const std::string& name : offer.scalings) add_once(scalings, name);
  }
  if (may_invent_)
    text +=
        "\nYou may also name a detector that is not listed, and say in \"idea\" how it works. It will be written in "
        "Python.";
  for (const auto& [title, names] : {std::pair{"Features", &features}, {"Scalings", &scalings}}) {
    if (!names->empty()) text += fmt::format("\n\n{}:", title);
    for (const std::string& name : *names) text += line_of(method_named(name));
  }
  return text;
}

Json MethodChoices::ask(const LlmRole& llm_role, Question question, std::span<const Offer> offers, std::size_t count,
                        bool with_settings, const Context& ctx) const {
  using namespace schemas;
  if (offers.empty()) throw ServiceError("No method fits the budget.");
  const auto plan_schema = [](Json fields, const Offer& offer) {
    if (!offer.features.empty()) fields["features"] = one_of(offer.features);
    if (!offer.scalings.empty()) fields["scaling"] = one_of(offer.scalings);
    if (!offer.settings.empty()) fields["settings"] = list(one_of(offer.settings), 0, 1);
    return object(fields);
  };
  Json plan_schemas = Json::array();
  std::vector<std::string> plain;  // methods that need no further word, which spares most of an answer's tokens
  for (Offer offer : offers) {
    const auto starts_alike = [](const auto& own, const auto& all) { return own.empty() || own[0] == all[0]; };
    if (starts_alike(offer.features, features_) && starts_alike(offer.scalings, scalings_))
      plain.push_back(offer.method);
    if (!with_settings) offer.settings.clear();
    plan_schemas.push_back(plan_schema({{"method", one_of({offer.method})}}, offer));
  }
  if (!plain.empty()) plan_schemas.insert(plan_schemas.begin(), object({{"method", one_of(plain)}}));
  if (may_invent_) {
    plan_schemas.push_back(
        plan_schema({{"method", words(kNameBytes)}, {"idea", words(kIdeaBytes)}}, {"", features_, scalings_}));
  }
  question.schema = object({{"plans", list({{"anyOf", plan_schemas}}, count, count)}});
  question.insertions["form"] = R"({"plans": [{"method": ...}, {"method": ...}]})";
  Json plans = llm_role.ask(question, ctx)["plans"];
  if (plans.size() > count) plans.erase(plans.begin() + static_cast<std::ptrdiff_t>(count), plans.end());
  return plans;
}

Json MethodChoices::ask_for_plans(const LlmRole& llm_role, Json data, std::size_t count, const Context& ctx) const {
  // The names come last, each once. A small model then works through them, where it would else repeat its favourite.
  std::vector<std::string> others(offers_.size());
  std::ranges::transform(offers_, others.begin(), &Offer::method);
  for (const Recommendation& advice : brief_.sop.methods | std::views::take(kMostAdvice)) {
    if (std::erase(others, advice.method) > 0) {
      data["advised_methods"].push_back(advice.method);
    } else if (std::ranges::count(methods_, advice.method) == 0) {
      data["procedure"]["also_advised"].push_back(advice.method);
    }
  }
  data["other_methods"] = others;
  return ask(llm_role, {.prompt = "strategist", .data = data, .insertions = {{"catalogue", catalogue()}}}, offers_,
             count, true, ctx);
}

Json MethodChoices::ask_for_repairs(const LlmRole& llm_role, std::span<const Rejection> rejected,
                                    std::span<const Plan> accepted, bool again, const Context& ctx) const {
  // A small model repeats itself for as long as it may.
  std::vector<Offer> offered = offers_;
  for (const Plan& plan : accepted)
    std::erase_if(offered, [&](const Offer& offer) { return offer.method == plan.detector.method; });
  if (offered.size() < rejected.size()) offered = offers_;
  Json data{{"accepted", Json::array()},
            {"rejected", Json::array()},
            {"plans_wanted", rejected.size()},
            {"methods_on_offer", Json::array()}};
  for (const Offer& offer : offered) data["methods_on_offer"].push_back(offer.method);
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
    json["settings"].push_back(fmt::format("{}={}", name, value));
  return json;
}

bool same_methods(const Plan& a, const Plan& b) {
  const auto name = [](const Step* step) { return step->invention ? fold(step->invention->name) : step->method; };
  return std::ranges::equal(a.steps(), b.steps(), {}, name, name);
}

}  // namespace andon
