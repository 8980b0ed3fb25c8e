#include "report/labelled_files.hpp"

#include <fmt/core.h>

#include "report/labelled_json.hpp"
#include "report/labelled_verdict.hpp"
#include "report/save.hpp"

namespace andon {
namespace {

constexpr int kChanceDigits = 6;
constexpr int kNumberDigits = 10;

std::vector<std::string> headings(const Target& target) {
  std::vector<std::string> names{"predicted_" + target.name};
  if (target.is_number()) names.insert(names.end(), {"lower_" + target.name, "upper_" + target.name});
  for (const std::string& own : target.classes) names.push_back(fmt::format("p_{}_{}", target.name, own));
  return names;
}

void append_answer(std::string& line, const Head& head, std::span<const float> estimate) {
  const Target& target = head.target;
  if (std::isnan(estimate[0])) {
    line.append(headings(target).size(), ',');
  } else if (target.is_number()) {
    for (const double offset : {0.0, head.below, head.above}) {
      append_number(line += ',', head.number(estimate[0]) + offset, kNumberDigits);
    }
  } else {
    line += ',' + csv_field(target.classes[target.choose(estimate)]);
    for (const float chance : estimate) append_number(line += ',', chance, kChanceDigits);
  }
}

}  // namespace

PredictionFiles::PredictionFiles(const LabelledModel& model, OutputFolder& folder)
    : model_(model), out_(folder.open("predictions.csv")) {
  out_ << "id";
  for (const Head& head : model.heads) {
    for (const std::string& name : headings(head.target)) out_ << ',' << csv_field(name);
  }
  out_ << (model.kind == Kind::series ? ",time\n" : "\n");
  if (model.is_binary()) scores_.emplace(folder.open("scores.csv"), model.kind);
}

void PredictionFiles::add(const Table& rows, const Predictions& predictions) {
  std::string line;
  for (const std::size_t row : file_order(rows)) {
    line = csv_field(rows.id(row));
    for (std::size_t t = 0; t < model_.heads.size(); ++t) {
      append_answer(line, model_.heads[t], predictions.estimates[t].row(row));
    }
    if (model_.kind == Kind::series) line += ',' + time_field(rows, row);
    out_ << line << '\n';
  }
  if (scores_) scores_->add(rows, predictions.scores);
}

ScoreResult score_file(const LabelledModel& model, const std::string& path, ReadOptions options, OutputFolder& folder,
                       const Context& caller) {
  ScoreResult result;
  const Context ctx = recording_warnings(caller, result.warnings);
  model.check_rate(ctx);
  warn_of_earlier_run(folder.path(), ctx);

  options.targets = model.target_names();
  if (options.edges) throw Error(ErrorCode::bad_usage, "The model was not fitted on a graph", "Leave out --edges");
  TableStream stream(path, model.schema, options, ctx);
  PredictionFiles files(model, folder);
  Predicting predicting(model);
  PredictionTally tally(model);
  std::vector<StrangeAnswers> strange;
  strange.reserve(model.heads.size());
  for (const Head& head : model.heads) strange.emplace_back(head.target);
  while (const std::optional<Table> chunk = stream.next()) {
    for (std::size_t t = 0; t < strange.size(); ++t) strange[t].add(chunk->targets[t]);
    const Predictions predictions = predicting(*chunk, ctx);
    files.add(*chunk, predictions);
    tally.add(predictions);
    predictions.count_into(result.verdict);
  }
  predicting.finish(ctx);
  for (const StrangeAnswers& answers : strange) answers.warn(ctx);

  result.sources = {stream.source()};
  result.summary = tally.sentences(result.verdict);
  folder.write("score.json", score_json(model, result));
  commit_outputs(folder, ctx);
  return result;
}

}  // namespace andon
