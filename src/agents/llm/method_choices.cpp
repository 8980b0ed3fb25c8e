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

constexpr std::size_t kMostAdvice = 6;  // that the model is told, since each plan pays for it
constexpr std::size_t kNameBytes = 40;
constexpr std::size_t kIdeaBytes = 400;
constexpr double kNotableShare = 0.1;  // of the budget, from which a method's cost is mentioned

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

std::vector<MethodChoices::Offer> MethodChoices::offers_beside(std::span<const Plan> accepted) const {
  std::vector<Offer> unused;
  std::vector<Offer> varied;
  for (Offer offer : offers_) {
    const auto has_it = [&](const Plan& plan) { return plan.detector.method == offer.method; };
    for (const Plan& plan : accepted | std::views::filter(has_it)) std::erase(offer.features, plan.features.method);
    if (std::ranges::none_of(accepted, has_it)) {
      unused.push_back(std::move(offer));
    } else if (!offer.features.empty()) {
      varied.push_back(std::move(offer));
    }
  }
  return unused.empty() ? varied : unused;
}

std::string MethodChoices::catalogue() const {
  const auto with_cost = [&](const std::string& name) {
    const double seconds =
        estimated_seconds(plan_around(method_named(name), brief_.profile), brief_.fitting, brief_.scored_rows);
    return seconds > kNotableShare * brief_.budget_seconds ? fmt::format("{} (takes {:.0f} s)", name, seconds) : name;
  };
  std::vector<std::string> others(offers_.size());
  std::ranges::transform(offers_, others.begin(), &Offer::method);
  std::string text;
  for (const Recommendation& advice : brief_.sop.methods) {
    if (offers_.size() - others.size() == kMostAdvice || std::erase(others, advice.method) == 0) continue;
    text += fmt::format("{}{}: {}\n", text.empty() ? "Advised methods, the best first:\n" : "",
                        with_cost(advice.method), method_named(advice.method).summary);
  }
  std::ranges::transform(others, others.begin(), with_cost);
  text += fmt::format("{}: {}", text.empty() ? "Methods" : "\nOther methods", fmt::join(others, ", "));
  for (const auto& [title, names] : {std::pair{"Features", &features_}, {"Scalings", &scalings_}}) {
    if (!names->empty()) text += fmt::format("\n{}: {}", title, fmt::join(*names, ", "));
  }
  if (may_invent_)
    text +=
        "\nYou may also name a detector that is not listed, and say in \"idea\" how it works. It will be written in "
        "Python.";
  return text;
}

Json MethodChoices::ask(const LlmRole& llm_role, Question question, std::span<const Offer> offers, std::size_t count,
                        bool with_settings, const Context& ctx) const {
  using namespace schemas;
  if (offers.empty()) return Json::array();
  const auto plan_schema = [](Json fields, const Offer& offer) {
    if (!offer.features.empty()) fields["features"] = one_of(offer.features);
    if (!offer.scalings.empty()) fields["scaling"] = one_of(offer.scalings);
    if (!offer.settings.empty()) fields["settings"] = list(one_of(offer.settings), 0, 1);
    return object(fields);
  };
  Json plan_schemas = Json::array();
  for (Offer offer : offers) {
    if (!with_settings) offer.settings.clear();
    plan_schemas.push_back(plan_schema({{"method", one_of({offer.method})}}, offer));
  }
  if (may_invent_) {
    plan_schemas.push_back(
        plan_schema({{"method", words(kNameBytes)}, {"idea", words(kIdeaBytes)}}, {"", features_, scalings_}));
  }
  question.schema = object({{"plans", list({{"anyOf", plan_schemas}}, count, count)}});
  // A small model keeps to the example, and without one changes every setting.
  const auto usual = [](const char* field, const std::vector<std::string>& names) {
    return names.empty() ? "" : fmt::format(R"("{}": "{}", )", field, names[0]);
  };
  question.insertions["form"] = fmt::format(R"({{"plans": [{{"method": ..., {}{}"settings": []}}]}})",
                                            usual("features", features_), usual("scaling", scalings_));
  return llm_role.ask(question, ctx)["plans"];
}

Json MethodChoices::ask_for_plan(const LlmRole& llm_role, Json data, std::span<const Plan> accepted,
                                 const Context& ctx) const {
  const std::vector<Offer> offered = offers_beside(accepted);
  // These come last: a server can reuse its work on all that goes before, and a small model heeds only the end.
  data.update({{"plans_wanted", 1}, {"accepted", Json::array()}});
  for (const Plan& plan : accepted) data["accepted"].push_back(json_of(plan)["method"]);
  Json& advised = data["advised_and_unused"] = Json::array();
  for (const Recommendation& advice : brief_.sop.methods) {
    if (advised.size() < kMostAdvice && std::ranges::count(offered, advice.method, &Offer::method) > 0)
      advised.push_back(advice.method);
  }
  return ask(llm_role, {.prompt = "strategist", .data = data, .insertions = {{"catalogue", catalogue()}}}, offered, 1,
             true, ctx);
}

Json MethodChoices::ask_for_repairs(const LlmRole& llm_role, std::span<const Rejection> rejected,
                                    std::span<const Plan> accepted, bool again, const Context& ctx) const {
  const std::vector<Offer> offered = offers_beside(accepted);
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
