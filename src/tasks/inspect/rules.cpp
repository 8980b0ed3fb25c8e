#include "tasks/inspect/rules.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace andon::inspection {
namespace {

constexpr double kLeastConfidence = 0.7;  // as in the authors' code
constexpr std::array<std::string_view, 3> kAnswers{"pass", "fail", "unknown"};

}  // namespace

std::vector<RuleAnswer> check_rules(std::span<const std::string> rules, const Subject& subject, const Kit& kit,
                                    const Context& ctx) {
  Json data = kit.brief();
  Json properties;
  for (std::size_t r = 0; r < rules.size(); ++r) {
    data["rules"][std::to_string(r + 1)] = rules[r];
    properties[std::to_string(r + 1)] =
        schemas::object({{"evidence", schemas::text(200)},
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

}  // namespace andon::inspection
