#include "tasks/inspect/decision.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "engine/scores.hpp"

namespace andon::inspection {
namespace {

constexpr double kLeastConfidence = 0.7;  // as in the authors' code
constexpr std::array<std::string_view, 3> kAnswers{"pass", "fail", "unknown"};

constexpr double kSqueeze = 0.1;
constexpr double kMostChance = 0.999;

}  // namespace

double score_of_chance(double chance) { return -std::log10(1 - std::min(chance, kMostChance)); }

std::vector<RuleAnswer> check_rules(std::span<const std::string> rules, const Subject& subject, const Kit& kit,
                                    const Context& ctx) {
  Json data = kit.brief();
  Json properties;
  for (std::size_t r = 0; r < rules.size(); ++r) {
    data["rules"][std::to_string(r + 1)] = rules[r];
    properties[std::to_string(r + 1)] =
        schemas::object({{"evidence", schemas::words(200)},
                         {"answer", schemas::one_of({kAnswers.begin(), kAnswers.end()})},
                         {"confidence", schemas::number()}});
  }
  const Json reply = kit.vision_model.ask({"rules", data, schemas::object(properties), {}, {subject.image}}, ctx);

  std::vector<RuleAnswer> answers;
  for (std::size_t r = 0; r < rules.size(); ++r) {
    const Json& said = reply[std::to_string(r + 1)];
    const double stated = number_at(said, "confidence", 0, 100, 0);
    RuleAnswer answer{rules[r], Compliance::unknown, stated > 1 ? stated / 100 : stated, words_at(said, "/evidence"),
                      words_at(said, "/answer", 20)};
    const auto* name = std::ranges::find(kAnswers, fold(text_at(said, "/answer")));
    if (name != kAnswers.end() && answer.confidence >= kLeastConfidence)
      answer.answer = static_cast<Compliance>(name - kAnswers.begin());
    answers.push_back(std::move(answer));
  }
  return answers;
}

Json rules_json(std::span<const RuleAnswer> answers) {
  Json json = Json::array();
  for (const RuleAnswer& answer : answers) {
    json.push_back({{"rule", answer.rule},
                    {"answer", kAnswers.at(static_cast<std::size_t>(answer.answer))},
                    {"said", answer.said},
                    {"confidence", rounded(answer.confidence)},
                    {"evidence", answer.evidence}});
  }
  return json;
}

double beside_threshold(double score, Outcome outcome, double threshold) {
  if (outcome == Outcome::anomalous) return std::max(score, threshold + kSqueeze * score);
  if (outcome == Outcome::normal) return std::min(score, threshold * score / (score + kSqueeze * threshold));
  return score;
}

float hard_label(Outcome outcome) {
  if (outcome == Outcome::needs_review) return 0.5F;
  return outcome == Outcome::anomalous ? 1 : 0;
}

Decision unjudged(std::string cause, std::string reason) {
  return {.cause = std::move(cause), .reason = std::move(reason)};
}

Decision not_inspected(std::string reason, const Detection* detection) {
  Decision decision = unjudged("inspection failed", std::move(reason));
  if (detection != nullptr) decision.score = detection->score;
  return decision;
}

Decision by_detectors(const Detection& detection, const ImageModel& model, bool strict) {
  const double threshold = threshold_for(model.false_alarm_rate);
  Outcome outcome = detection.score >= threshold ? Outcome::anomalous : Outcome::normal;
  if (strict) outcome = detection.outcome;
  Decision decision{outcome, "detectors", detection.score, "", reason_for(detection, outcome, threshold)};
  if (outcome == Outcome::normal) return decision;
  decision.cause = outcome == Outcome::anomalous ? detection.finding.cause : "unsure";
  decision.defects = detection.finding.defects;
  return decision;
}

Decision by_agent(const AgentVerdict& agent_verdict, const Detection* detection, const Settings& settings,
                  double threshold) {
  if (agent_verdict.failed) return not_inspected(agent_verdict.reason, detection);
  const double evidence = detection != nullptr ? detection->score : score_of_chance(agent_verdict.chance);
  const bool disputed = detection != nullptr && agent_verdict.outcome == Outcome::normal && evidence >= threshold;
  const Outcome outcome = disputed ? Outcome::needs_review : agent_verdict.outcome;
  Decision decision{outcome, "agent", static_cast<float>(beside_threshold(evidence, outcome, threshold)), "",
                    agent_verdict.reason};
  if (disputed)
    decision.reason +=
        fmt::format(" But the detectors scored it {:.2f} against a threshold of {:.2f}.", evidence, threshold);
  if (outcome == Outcome::needs_review) decision.cause = "unsure";
  if (outcome == Outcome::anomalous) decision.cause = agent_verdict.defect.empty() ? "defect" : agent_verdict.defect;
  if (agent_verdict.box) {
    decision.defects = {{*agent_verdict.box, NAN}};
  } else if (detection != nullptr && outcome != Outcome::normal && settings.uses(Feature::heat_map)) {
    decision.defects = detection->finding.defects;
    std::erase_if(decision.defects, [](const Defect& defect) { return defect.heat < 1; });  // good parts have such
  }
  return decision;
}

std::optional<Decision> by_rules(std::span<const RuleAnswer> answers, const Detection* detection, double threshold) {
  const auto broken = std::ranges::find(answers, Compliance::fail, &RuleAnswer::answer);
  if (broken == answers.end()) return {};
  const double evidence = detection != nullptr ? detection->score : score_of_chance(broken->confidence);
  Decision decision{Outcome::anomalous, "rules",
                    static_cast<float>(beside_threshold(evidence, Outcome::anomalous, threshold)),
                    "rule: " + shortened(broken->rule, 80)};
  for (const RuleAnswer& answer : answers) {
    if (answer.answer == Compliance::fail)
      decision.reason += fmt::format(" It breaks the rule \"{}\". {}", answer.rule, answer.evidence);
  }
  decision.reason = std::string(trim(decision.reason));
  if (detection != nullptr && detection->score >= threshold) decision.defects = detection->finding.defects;
  return decision;
}

Decision with_unknown_rules(Decision decision, std::span<const RuleAnswer> answers) {
  const auto unknown = std::ranges::find(answers, Compliance::unknown, &RuleAnswer::answer);
  if (decision.outcome != Outcome::normal || unknown == answers.end()) return decision;
  return {Outcome::needs_review, "rules", decision.score, "unsure",
          std::string(trim(fmt::format("The rule \"{}\" could not be checked. {}", unknown->rule, unknown->evidence)))};
}

}  // namespace andon::inspection
