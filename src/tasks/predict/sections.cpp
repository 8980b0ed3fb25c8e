#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "core/text.hpp"
#include "report/plot.hpp"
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

constexpr std::size_t kShownTargets = 12;
constexpr std::size_t kShownColumns = 8;

Html class_tiles(const Accuracy& found) {
  return html("{}{}{}",
              tile(percent(found.accuracy), "right; the commonest class gives " + percent(found.accuracy_of_commonest)),
              tile(percent(found.balanced_accuracy), "right if each class counts the same"),
              found.auroc ? tile(fmt::format("{:.3f}", *found.auroc), "AUROC; guessing gives 0.5") : Html());
}

Html number_tiles(const Head& head, const Accuracy& found) {
  const double width = head.above - head.below;
  return html("{}{}{}",
              tile(figure(found.mae, found.mae), "mean error; the mean gives " + figure(found.mae_of_mean, found.mae)),
              found.r2 ? tile(figure(*found.r2, 0.01), "R²; 1 is perfect") : Html(),
              tile(percent(found.coverage), fmt::format("within {} to +{} of the prediction", figure(head.below, width),
                                                        figure(head.above, width))));
}

Html confusion_row(std::string_view name, std::span<const std::size_t> counts, std::size_t own) {
  const std::size_t total = std::accumulate(counts.begin(), counts.end(), std::size_t{0});
  if (total == 0) return {};
  const auto share = [&](std::size_t c) { return static_cast<double>(counts[c]) / static_cast<double>(total); };
  Html cells;
  for (std::size_t c = 0; c < counts.size(); ++c) {
    cells += html(R"(<td class="{}" style="--share:{}">{}</td>)", c == own ? "hit" : "miss",
                  fmt::format("{:.2f}", std::sqrt(share(c))), counts[c] == 0 ? "·" : grouped(counts[c]));
  }
  return html("<tr><th>{}</th>{}<td>{}</td></tr>\n", shortened(name, 40), cells,
              percent(own < counts.size() ? share(own) : 0));
}

Html confusion(const Target& target, const Accuracy& found) {
  Html head;
  Html rows;
  for (std::size_t c = 0; c < target.classes.size(); ++c) {
    head += html("<th>{}</th>", shortened(target.classes[c], 40));
    rows += confusion_row(target.classes[c], found.confusion[c], c);
  }
  rows += confusion_row("(not learnt)", found.confusion.back(), target.classes.size());
  return html(
      R"(<h3>What each class was taken for</h3><div class="scroll"><table class="confusion">
<tr><th>Actual ↓ Predicted →</th>{}<th>Found</th></tr>{}</table></div>{})",
      head, rows,
      note("Green is right and red is wrong; the deeper, the more of that class. A rare class is named at a lower "
           "chance "
           "than a common one, so that it is not overlooked."));
}

Html scatter(const Target& target, std::span<const TargetCheck::Pair> pairs) {
  double least = HUGE_VAL;
  double most = -HUGE_VAL;
  for (const auto& [actual, predicted] : pairs) {
    least = std::min({least, actual, predicted});
    most = std::max({most, actual, predicted});
  }
  const Ticks ticks(least, most, 1e-3 * target.deviation, 10);
  Plot plot(640, 400);
  for (int tick = 0; tick <= ticks.count; ++tick) {
    plot.x_tick(static_cast<double>(tick) / ticks.count, ticks.label(tick));
    plot.y_tick(static_cast<double>(tick) / ticks.count, ticks.label(tick));
  }
  plot.line(std::array<Plot::Point, 2>{{{0, 0}, {1, 1}}}, "guess");
  for (const auto& [actual, predicted] : pairs) {
    plot.dot({ticks.share(actual), ticks.share(predicted)});
  }
  return html(R"(<h3>Predicted against actual</h3><div class="scatter">{}</div>{})",
              plot.svg("Predicted against actual", "Actual " + shortened(target.name, 60), "Predicted"),
              note("Each dot is a row. A perfect prediction lies on the dashed line."));
}

Html importance(const TargetCheck& check, const Schema& schema) {
  Html items;
  for (const Share& share : std::span(check.importance).first(std::min(check.importance.size(), kShownColumns))) {
    if (share.share < 0.005) break;
    items += html("<li><span>{}</span><b>{}</b>{}</li>", shortened(schema.columns[share.column].name),
                  percent(share.share), bar(share.share));
  }
  return html(R"(<h3>Columns that matter</h3><ul class="shares">{}</ul>{})", items,
              note(items.empty() ? "Shuffling no column makes the predictions worse."
                                 : "By how much worse the predictions get when a column is shuffled. Columns that move "
                                   "together share the credit, and none of this proves a cause."));
}

Html target_part(const Head& head, const TargetCheck& check, const Schema& schema) {
  const Target& target = head.target;
  std::vector<std::string> weights;
  weights.reserve(head.blend.parts.size());
  for (const Blend::Part& part : head.blend.parts)
    weights.push_back(part.plan.detector.method + ' ' + percent(part.weight));
  return html(R"({}<div class="tiles">{}</div><div class="split"><div>{}</div><div>{}</div></div>)",
              note(html("Measured on {}, which the model had not learnt from. It blends {}.", checked_rows(check),
                        joined(weights, ", "))),
              target.is_number() ? number_tiles(head, check.accuracy) : class_tiles(check.accuracy),
              target.is_number() ? scatter(target, check.pairs) : confusion(target, check.accuracy),
              importance(check, schema));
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

Html accuracy_section(const LabelledResult& labelled) {
  const std::vector<Head>& heads = labelled.model.heads;
  const std::size_t shown = std::min(heads.size(), kShownTargets);
  Html sections;
  for (std::size_t t = 0; t < shown; ++t) {
    Html body = target_part(heads[t], labelled.checks[t], labelled.model.schema);
    if (t + 1 == shown) body += omitted(shown, heads.size(), "target", "run.json");
    sections += section(t == 0 ? "accuracy" : fmt::format("accuracy-{}", t + 1),
                        fmt::format("How well {} is predicted", in_quotes(heads[t].target.name)), body);
  }
  return sections;
}

}  // namespace andon::report
