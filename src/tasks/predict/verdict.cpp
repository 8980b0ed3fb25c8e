#include "tasks/predict/verdict.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "core/text.hpp"
#include "report/verdict.hpp"
#include "report/words.hpp"

namespace andon {
namespace {

using namespace report;

constexpr std::size_t kNamed = 3;  // targets, classes or columns in one sentence
constexpr double kGoodAuroc = 0.85;
constexpr double kLeastAuroc = 0.65;  // from here on, a lead that chance could explain is only unproven
constexpr double kGoodR2 = 0.7;
constexpr double kLeastR2 = 0.05;
constexpr double kStandardErrors = 2.5;

std::string how_well(const Target& target, const TargetCheck& check) {
  const Accuracy& found = check.accuracy;
  const std::string start = fmt::format("On {}, ", checked_rows(check));
  if (target.is_number()) {
    return start + fmt::format("{} is off by {} on average; always guessing its mean is off by {}.",
                               in_quotes(target.name), figure(found.mae, found.mae),
                               figure(found.mae_of_mean, found.mae));
  }
  if (!target.is_binary() || found.classes[1].rows == 0) {
    return start + fmt::format("{} is right for {}; always naming the commonest class is right for {}.",
                               in_quotes(target.name), percent(found.accuracy), percent(found.accuracy_of_commonest));
  }
  const ClassAccuracy& fault = found.classes[1];
  return start + fmt::format("the model finds {} of the {} where {} is {}, and wrongly names {}.", grouped(fault.hits),
                             grouped(fault.rows), in_quotes(target.name), in_quotes(target.classes[1]),
                             fault.named == fault.hits ? "none" : counted(fault.named - fault.hits, "other"));
}

std::string what_matters(const Target& target, const TargetCheck& check, const Schema& schema) {
  std::vector<std::string> names;
  if (!check.giveaways.empty()) {
    return fmt::format("But {} gives the answer away: make sure that it is known beforehand.",
                       in_quotes(schema.columns[check.giveaways[0]].name));
  }
  if (skill_of(target, check.accuracy) == Skill::none) return "That is not clearly better than guessing.";
  for (const Share& share : check.importance) {
    if (names.size() == kNamed || share.share < check.importance[0].share / 4) break;
    names.push_back(shortened(schema.columns[share.column].name));
  }
  return names.empty() ? "" : fmt::format("It rests most on {}.", quoted_list(names));
}

}  // namespace

std::string report::in_quotes(std::string_view text) { return '\'' + shortened(text, 60) + '\''; }

Skill report::skill_of(const Target& target, const Accuracy& accuracy) {
  if (target.is_number()) {
    if (!accuracy.r2) return Skill::unknown;
    if (*accuracy.r2 < kLeastR2) return Skill::none;
    return *accuracy.r2 < kGoodR2 ? Skill::rough : Skill::good;
  }
  if (!accuracy.auroc) return Skill::unknown;
  double errors = 0;  // of each class's AUROC, were it guessed
  double classes = 0;
  for (const ClassAccuracy& own : accuracy.classes) {
    if (!own.auroc) continue;
    errors +=
        static_cast<double>(accuracy.rows + 1) / (12 * static_cast<double>(own.rows * (accuracy.rows - own.rows)));
    ++classes;
  }
  const double error = std::sqrt(errors / (classes * std::max(classes - 1, 1.0)));
  if (*accuracy.auroc < 0.5 + kStandardErrors * error)
    return *accuracy.auroc < kLeastAuroc ? Skill::none : Skill::unknown;
  return *accuracy.auroc < kGoodAuroc ? Skill::rough : Skill::good;
}

std::string report::checked_rows(const TargetCheck& check) {
  if (!check.validation) return counted(check.accuracy.rows, "row") + " of the test file";
  return counted(check.accuracy.rows, "row") +
         (check.validation == Validation::forward ? " predicted from earlier ones" : " held out in turn") +
         (check.unit_column.empty() ? "" : " (a whole " + in_quotes(check.unit_column) + " at a time)");
}

PredictionTally::PredictionTally(const LabelledModel& model) : model_(model) {
  for (const Head& head : model.heads) counts_.push_back({std::vector<std::size_t>(head.target.classes.size())});
}

void PredictionTally::add(const Predictions& predictions) {
  for (std::size_t row = 0; row < predictions.estimates[0].rows(); ++row) {
    if (std::isnan(predictions.estimates[0](row, 0))) continue;
    for (std::size_t t = 0; t < counts_.size(); ++t) {
      const Head& head = model_.heads[t];
      const std::span<const float> estimate = predictions.estimates[t].row(row);
      if (head.target.is_number()) {
        counts_[t].least = std::min(counts_[t].least, head.number(estimate[0]));
        counts_[t].most = std::max(counts_[t].most, head.number(estimate[0]));
      } else {
        ++counts_[t].named[head.target.choose(estimate)];
      }
    }
  }
}

std::string PredictionTally::clause(std::size_t t) const {
  const Target& target = model_.heads[t].target;
  const Count& count = counts_[t];
  const std::string start = in_quotes(target.name) + " is predicted as ";
  if (target.is_number()) return start + range(count.least, count.most, target.deviation, "");
  std::vector<std::size_t> order{1};
  if (!target.is_binary()) {
    order.resize(count.named.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater{}, [&](std::size_t c) { return count.named[c]; });
    std::erase_if(order, [&](std::size_t c) { return count.named[c] == 0; });
  }
  std::vector<std::string> parts;
  std::size_t others = 0;
  for (const std::size_t c : order) {
    if (parts.size() > kNamed) {
      others += count.named[c];
    } else {
      parts.push_back(in_quotes(target.classes[c]) + " in " + grouped(count.named[c]));
    }
  }
  if (others > 0) parts.push_back("other classes in " + grouped(others));
  return start + joined(parts, ", ");
}

std::string PredictionTally::sentences(const Verdict& verdict) const {
  std::vector<std::string> parts;
  if (verdict.rows > verdict.unjudged) {
    std::vector<std::string> clauses;
    for (std::size_t t = 0; t < std::min(counts_.size(), kNamed); ++t) clauses.push_back(clause(t));
    if (counts_.size() > kNamed) clauses.push_back("there are " + counted(counts_.size() - kNamed, "more target"));
    parts.push_back(fmt::format("Of {}, {}.", counted(verdict.rows, "row"), joined(clauses, "; ")));
    if (model_.is_binary()) {
      parts.push_back(fmt::format("{} alarmed, at a false-alarm rate of {}.", counted(verdict.alarms, "row"),
                                  percent(model_.false_alarm_rate)));
    }
  }
  parts.push_back(unchecked(verdict, model_.schema, model_.kind));
  return joined(parts, " ");
}

std::string summary(const RunResult& result, const LabelledResult& labelled) {
  std::vector<std::string> parts;
  if (labelled.of_test_file) {
    PredictionTally tally(labelled.model);
    tally.add(labelled.predictions);
    parts.push_back(tally.sentences(result.verdict));
  }
  for (std::size_t t = 0; t < std::min(labelled.checks.size(), kNamed); ++t) {
    const Target& target = labelled.model.heads[t].target;
    parts.push_back(how_well(target, labelled.checks[t]));
    parts.push_back(what_matters(target, labelled.checks[t], labelled.model.schema));
  }
  if (labelled.checks.size() > kNamed) parts.emplace_back("The report has the other targets.");
  if (!labelled.of_test_file && labelled.faulty_rows > 0)
    parts.push_back(fmt::format("A fault is predicted in {} without an answer.", counted(labelled.faulty_rows, "row")));
  if (!labelled.of_test_file) parts.push_back(unchecked(result.verdict, labelled.model.schema, labelled.model.kind));
  return joined(parts, " ");
}

}  // namespace andon
