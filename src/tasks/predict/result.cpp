#include "tasks/predict/result.hpp"

#include <algorithm>

#include "engine/metrics.hpp"
#include "numeric/statistics.hpp"
#include "report/json_parts.hpp"

namespace andon {
namespace {

using namespace report;

using Rows = std::vector<std::size_t>;

/// Uses the rank sum of Mann and Whitney.
std::optional<double> auroc_of(std::size_t own, const Matrix& chances, const Answers& answers, const Rows& rows) {
  std::vector<double> evidence;
  evidence.reserve(rows.size());
  for (const std::size_t row : rows) {
    const double chance = chances(row, own);
    evidence.push_back(chances.cols() == 2 ? chance / chances(row, 1 - own) : chance);
  }
  const std::vector<double> places = ranks(evidence);
  double members = 0;
  double sum = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (answers[rows[i]] == static_cast<double>(own)) sum += places[i] - members++;
  }
  const double pairs = members * (static_cast<double>(rows.size()) - members);
  return pairs > 0 ? std::optional(sum / pairs) : std::nullopt;
}

Accuracy of_classes(const Target& target, const Matrix& chances, const Answers& answers, const Rows& rows) {
  const std::size_t count = target.classes.size();
  Accuracy found{.rows = rows.size(),
                 .confusion = std::vector(count + 1, std::vector<std::size_t>(count)),
                 .classes = std::vector<ClassAccuracy>(count + 1)};
  for (const std::size_t row : rows) {
    const auto truth = static_cast<std::size_t>(answers[row]);
    const std::size_t named = target.choose(chances.row(row));
    ++found.confusion[truth][named];
    ++found.classes[truth].rows;
    ++found.classes[named].named;
    if (named == truth) ++found.classes[truth].hits;
  }
  const auto occurring = static_cast<double>(std::ranges::count_if(found.classes, &ClassAccuracy::rows));
  std::vector<double> aurocs;
  for (std::size_t c = 0; c <= count; ++c) {
    ClassAccuracy& own = found.classes[c];
    if (own.rows == 0) continue;
    found.accuracy += ratio(own.hits, rows.size());
    found.balanced_accuracy += ratio(own.hits, own.rows) / occurring;
    found.macro_f1 += ratio(2 * own.hits, own.rows + own.named) / occurring;
    if (c < count) own.auroc = auroc_of(c, chances, answers, rows);
    if (own.auroc) aurocs.push_back(*own.auroc);
  }
  found.classes.pop_back();
  found.accuracy_of_commonest =
      ratio(found.classes[std::ranges::max_element(target.shares) - target.shares.begin()].rows, rows.size());
  if (!aurocs.empty()) found.auroc = moments(aurocs).mean;
  return found;
}

Accuracy of_number(const Head& head, const Matrix& estimates, const Answers& answers, const Rows& rows) {
  Accuracy found{.rows = rows.size()};
  const auto count = static_cast<double>(rows.size());
  std::vector<double> actual;
  double squares = 0;
  for (const std::size_t row : rows) {
    const double miss = actual.emplace_back(answers[row]) - head.number(estimates(row, 0));
    squares += miss * miss / count;
    found.mae += std::abs(miss) / count;
    found.mae_of_mean += std::abs(answers[row] - head.target.mean) / count;
    if (miss >= head.below && miss <= head.above) found.coverage += 1 / count;
  }
  found.rmse = std::sqrt(squares);
  if (const double deviation = moments(actual).deviation; deviation > 0)
    found.r2 = 1 - squares / (deviation * deviation);
  return found;
}

Json or_null(const std::optional<double>& figure) { return figure ? Json(*figure) : Json(); }

std::string_view basis_of(const TargetCheck& check) {
  if (!check.validation) return "test";
  if (check.validation == Validation::forward) return "forward_folds";
  if (check.validation == Validation::units) return "unit_folds";
  return check.validation == Validation::shuffled ? "shuffled_folds" : "stretches";
}

Json figures_json(const Target& target, const Accuracy& found) {
  if (target.is_number()) {
    return {{"r2", or_null(found.r2)},
            {"rmse", found.rmse},
            {"mae", found.mae},
            {"mae_of_mean", found.mae_of_mean},
            {"coverage", found.coverage}};
  }
  return {{"auroc", or_null(found.auroc)},
          {"accuracy", found.accuracy},
          {"accuracy_of_commonest", found.accuracy_of_commonest},
          {"balanced_accuracy", found.balanced_accuracy},
          {"macro_f1", found.macro_f1}};
}

Json target_json(const Head& head, const TargetCheck& check, const Schema& schema) {
  Json metrics{{"measured_on", basis_of(check)}, {"rows", check.accuracy.rows}};
  if (!check.unit_column.empty()) metrics["unit"] = check.unit_column;
  metrics.update(figures_json(head.target, check.accuracy));
  if (!head.target.is_number()) metrics["confusion"] = check.accuracy.confusion;
  return {{"name", head.target.name},
          {"classes", head.target.classes},
          {"weights", list(head.blend.parts, [](const Blend::Part& part) { return part.weight; })},
          {"metrics", metrics},
          {"importance", shares_json(check.importance, schema)},
          {"giveaways", list(check.giveaways, [&](std::size_t column) { return schema.columns[column].name; })}};
}

/// Gives each figure over the targets that have it.
Json mean_figures(const LabelledResult& labelled) {
  Json all;
  for (std::size_t t = 0; t < labelled.checks.size(); ++t) {
    const Json own = figures_json(labelled.model.heads[t].target, labelled.checks[t].accuracy);
    for (const auto& [name, figure] : own.items()) {
      Json& known = all[name];
      if (!figure.is_null()) known.push_back(figure);
    }
  }
  for (Json& figures : all) {
    double sum = 0;
    for (const Json& figure : figures) sum += figure.get<double>();
    if (!figures.empty()) figures = sum / static_cast<double>(figures.size());
  }
  return all;
}

}  // namespace

Accuracy measure_accuracy(const Head& head, const Matrix& estimates, const Answers& answers) {
  Rows rows;
  for (std::size_t row = 0; row < answers.size(); ++row) {
    if (!std::isnan(answers[row]) && !std::isnan(estimates(row, 0))) rows.push_back(row);
  }
  if (rows.empty()) return {};
  return head.target.is_number() ? of_number(head, estimates, answers, rows)
                                 : of_classes(head.target, estimates, answers, rows);
}

void add_targets_json(const LabelledResult& labelled, Json& record) {
  const LabelledModel& model = labelled.model;
  record["metrics"].update(mean_figures(labelled));
  for (std::size_t t = 0; t < model.heads.size(); ++t)
    record["targets"].push_back(target_json(model.heads[t], labelled.checks[t], model.schema));
}

}  // namespace andon
