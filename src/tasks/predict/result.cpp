#include "tasks/predict/result.hpp"

#include "report/json_parts.hpp"

namespace andon {
namespace {

using namespace report;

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

void add_targets_json(const LabelledResult& labelled, Json& record) {
  const LabelledModel& model = labelled.model;
  record["metrics"].update(mean_figures(labelled));
  for (std::size_t t = 0; t < model.heads.size(); ++t)
    record["targets"].push_back(target_json(model.heads[t], labelled.checks[t], model.schema));
}

}  // namespace andon
