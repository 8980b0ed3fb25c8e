#include "judge_text.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <cmath>

#include "agents/judge/standings.hpp"
#include "core/text.hpp"

namespace andon::cli {
namespace {

using Json = nlohmann::ordered_json;

Json set_json(const ExaminedSet& examined, const std::vector<std::string>& contenders) {
  const Experience& set = *examined.set;
  Json json{
      {"name", set.name}, {"group", set.group}, {"section", section_of(set)}, {"unfamiliar", examined.unfamiliar}};
  for (std::size_t c = 0; c < contenders.size(); ++c) {
    Json& choice = json["contenders"][contenders[c]] = {{"auroc", examined.aurocs[c]}, {"plans", Json::array()}};
    for (const std::size_t record : examined.choices[c]) choice["plans"].push_back(describe(set.records[record].plan));
    if (examined.choices[c].size() == 1) choice["auprc"] = set.records[examined.choices[c][0]].auprc;
  }
  return json;
}

/// Counts only the sets for which the profile judge predicted. The figure is NaN if there are none.
std::pair<std::size_t, double> coverage(const Evaluation& evaluation) {
  std::size_t familiar = 0;
  double covered = 0;
  for (const ExaminedSet& set : evaluation.sets) {
    familiar += set.unfamiliar ? 0 : 1;
    covered += set.covered;
  }
  const bool predicted = evaluation.contenders[0].starts_with(kProfileJudge) && familiar > 0;
  return {familiar, predicted ? covered / static_cast<double>(familiar) : NAN};
}

}  // namespace

std::string evaluation_text(const Evaluation& evaluation) {
  std::string text;
  for (const Section& section : evaluation.sections) {
    text += fmt::format("{}: {} in {}\n  {:26}{:>7}{:>8}   Lead of the {} (95% interval)\n", section.title,
                        counted(section.sets, "set"), counted(section.groups, "group"), "", "AUROC", "Regret",
                        evaluation.contenders[0]);
    for (std::size_t c = 0; c < section.standings.size(); ++c) {
      const JudgeFigures& standing = section.standings[c];
      if (std::isnan(standing.auroc)) continue;
      text += fmt::format("  {:26}{:7.4f}{:8.4f}", evaluation.contenders[c], standing.auroc, standing.regret);
      if (c > 0) text += fmt::format("   {:+.4f}", standing.lead);
      if (c > 0 && !std::isnan(standing.least_lead))
        text += fmt::format(" ({:+.4f} to {:+.4f})", standing.least_lead, standing.most_lead);
      text += '\n';
    }
    text += '\n';
  }
  if (const auto [familiar, covered] = coverage(evaluation); !std::isnan(covered)) {
    text += fmt::format(
        "The profile judge found {} of {} unlike its experience. On the others, {:.0f}% of the candidates came within "
        "its uncertainty.\n",
        evaluation.sets.size() - familiar, counted(evaluation.sets.size(), "set"), 100 * covered);
  }
  return text + fmt::format("Each set's group was left out of training. The winner: {}.\n", evaluation.winner);
}

std::string evaluation_json(const Evaluation& evaluation) {
  Json json{{"winner", evaluation.winner}, {"within_uncertainty", coverage(evaluation).second}};
  for (const Section& section : evaluation.sections) {
    Json& entry = json["sections"][section.title] = {{"sets", section.sets}, {"groups", section.groups}};
    for (std::size_t c = 0; c < section.standings.size(); ++c) {
      const auto& [auroc, regret, lead, least, most] = section.standings[c];
      entry["contenders"][evaluation.contenders[c]] = {
          {"auroc", auroc}, {"regret", regret}, {"lead", lead}, {"lead_interval", {least, most}}};
    }
  }
  for (const ExaminedSet& set : evaluation.sets) json["sets"].push_back(set_json(set, evaluation.contenders));
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace andon::cli
