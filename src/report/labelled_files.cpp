#include "report/labelled_files.hpp"

#include <fmt/core.h>

#include "report/csv.hpp"
#include "report/labelled_json.hpp"
#include "report/labelled_verdict.hpp"

namespace andon {
namespace {

constexpr int kChanceDigits = 6;
constexpr int kNumberDigits = 10;

void append_answer(std::string& line, const Head& head, std::span<const float> estimate) {
  const Target& target = head.target;
  if (std::isnan(estimate[0])) {
    line.append(prediction_headings(target).size(), ',');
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

std::vector<std::string> prediction_headings(const Target& target) {
  std::vector<std::string> names{"predicted_" + target.name};
  if (target.is_number()) names.insert(names.end(), {"lower_" + target.name, "upper_" + target.name});
  for (const std::string& own : target.classes) names.push_back(fmt::format("p_{}_{}", target.name, own));
  return names;
}

void write_prediction_headings(std::ostream& out, const LabelledModel& model) {
  out << "id";
  for (const Head& head : model.heads) {
    for (const std::string& name : prediction_headings(head.target)) out << ',' << csv_field(name);
  }
  out << (model.kind == Kind::series ? ",time\n" : "\n");
}

void write_predictions(std::ostream& out, const LabelledModel& model, const Table& rows,
                       const Predictions& predictions) {
  std::string line;
  for (const std::size_t row : file_order(rows)) {
    line = csv_field(rows.id(row));
    for (std::size_t t = 0; t < model.heads.size(); ++t) {
      append_answer(line, model.heads[t], predictions.estimates[t].row(row));
    }
    if (model.kind == Kind::series) line += ',' + time_field(rows, row);
    out << line << '\n';
  }
}

void score_with(const LabelledModel& model, const Scoring& scoring) {
  const Context& ctx = scoring.ctx;
  ScoreResult& result = scoring.result;
  model.check_rate(ctx);

  ReadOptions options = scoring.options;
  options.targets = model.target_names();
  if (options.edges) throw Error(ErrorCode::bad_usage, "The model was not fitted on a graph", "Leave out --edges");
  TableStream stream(scoring.path, model.schema, options, ctx);
  Predicting predicting(model);
  PredictionTally tally(model);
  std::vector<StrangeAnswers> strange;
  strange.reserve(model.heads.size());
  for (const Head& head : model.heads) strange.emplace_back(head.target);
  while (const std::optional<Table> chunk = stream.next()) {
    for (std::size_t t = 0; t < strange.size(); ++t) strange[t].add(chunk->targets[t]);
    const Predictions predictions = predicting(*chunk, ctx);
    scoring.sink.predictions(model, *chunk, predictions);
    if (model.is_binary()) scoring.sink.scores(*chunk, predictions.scores, model.kind);
    tally.add(predictions);
    predictions.count_into(result.verdict);
    result.verdict.found = result.verdict.found || !model.faulty_rows(predictions).empty();
  }
  predicting.finish(result.verdict, ctx);
  for (const StrangeAnswers& answers : strange) answers.warn(ctx);

  result.sources = {stream.source()};
  result.verdict.add_unread(result.sources[0].unread_rows);
  result.summary = tally.sentences(result.verdict);
  result.json = score_json(model, result);
}

}  // namespace andon
