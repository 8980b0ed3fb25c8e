#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "report/sections.hpp"
#include "report/words.hpp"
#include "tasks/predict/result.hpp"
#include "tasks/predict/verdict.hpp"

namespace andon::report {
namespace {

/// A model that cannot be trusted comes first, then what it found, and only then how good it is.
Signal signal_for(const LabelledResult& labelled) {
  const LabelledModel& model = labelled.model;
  Skill skill = Skill::good;
  std::string name = model.heads.size() == 1 ? in_quotes(model.heads[0].target.name) : "Every target";
  for (std::size_t t = 0; t < model.heads.size(); ++t) {
    const TargetCheck& check = labelled.checks[t];
    const Target& target = model.heads[t].target;
    if (!check.giveaways.empty()) {
      return {"fair", fmt::format("Too good to trust: {} gives {} away",
                                  in_quotes(model.schema.columns[check.giveaways[0]].name), in_quotes(target.name))};
    }
    if (const Skill own = skill_of(target, check.accuracy); own < skill) {
      skill = own;
      name = in_quotes(target.name);
    }
  }
  if (skill == Skill::none) return {"fair", name + " cannot be predicted from these columns"};
  if (labelled.faulty_rows > 0) return {"poor", "Faults predicted in " + counted(labelled.faulty_rows, "row")};
  if (skill == Skill::unknown) return {"fair", "Predicted, with too few answers to tell how well"};
  if (skill == Skill::rough) return {"fair", name + " can be predicted only roughly"};
  return {"good", name + " can be predicted well"};
}

}  // namespace

Html verdict_section(const RunResult& result, const LabelledResult& labelled) {
  const Verdict& verdict = result.verdict;
  Html tiles = tile(grouped(result.profile.rows), "rows learnt from");
  tiles += tile(grouped(verdict.rows - verdict.unjudged), "rows predicted");
  if (labelled.model.is_binary()) {
    tiles += tile(grouped(verdict.alarms), "alarmed, at a false-alarm rate of " + percent(result.false_alarm_rate));
  }
  if (verdict.unjudged > 0) tiles += tile(grouped(verdict.unjudged), "not predicted");
  return verdict_frame(result, signal_for(labelled), tiles);
}

Html likeliest_rows_section(const RunResult& result, const LabelledResult& labelled) {
  constexpr std::size_t kListed = 15;
  const Scores& scores = labelled.predictions.scores;
  const Table& scored = result.scored;
  std::vector<std::size_t> order;
  for (std::size_t row = 0; row < scores.size(); ++row) {
    if (scores.judged(row)) order.push_back(row);
  }
  std::ranges::stable_sort(order, std::greater{}, [&](std::size_t row) { return scores.score[row]; });
  order.resize(std::min(order.size(), kListed));

  Html rows;
  for (const std::size_t row : order) {
    const ColumnSpec& cause = scored.schema.columns[scores.cause[row]];
    const double value = scored.values[scores.cause[row]][row];
    const bool named = cause.type == ColumnType::category && !std::isnan(value);
    const double chance = labelled.predictions.estimates[0](row, 1);
    rows += html(
        R"(<tr><td>{}</td><td class="tight">{} {}</td><td>{}</td><td>{}</td><td class="number">{}</td><td>{}</td></tr>
)",
        shortened(scored.id(row)), bar(chance), percent(chance),
        scores.alarm[row] != 0 ? badge("poor", "alarm") : Html(), shortened(cause.name),
        named ? level(cause, value) : with_unit(figure(value), cause.unit),
        scored.targets[0].empty() ? "" : shortened(scored.targets[0][row], 60));
  }
  return section("rows", "Rows most likely to be " + in_quotes(labelled.model.heads[0].target.classes[1]),
                 html("{}{}", table({"Row", "Chance", "", "Column most to blame", "#Its value", "Known answer"}, rows),
                      omitted(order.size(), scored.rows(), "row", "predictions.csv")));
}

}  // namespace andon::report
