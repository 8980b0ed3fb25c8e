#include "report/score_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "engine/findings.hpp"
#include "report/forecast_files.hpp"
#include "report/image_files.hpp"
#include "report/labelled_files.hpp"
#include "report/result_files.hpp"
#include "report/run_json.hpp"
#include "report/save.hpp"
#include "report/verdict.hpp"

namespace andon {
namespace {

constexpr std::size_t kEventsKept = 1000;  // for the summary

/// A table or a series comes a chunk at a time, and a graph whole.
class Chunks {
 public:
  Chunks(const Model& model, const std::string& path, const ReadOptions& options, const Context& ctx) {
    if (model.nodes) {
      GraphData data = model.nodes->read(path, options, ctx);
      nodes_ = std::move(data.nodes);
      sources_ = std::move(data.sources);
    } else if (options.edges) {
      throw Error(ErrorCode::bad_usage, fmt::format("The model was fitted on a {}", name_of(model.kind)),
                  "Leave out --edges");
    } else {
      stream_.emplace(path, model.schema, options, ctx);
    }
  }

  std::optional<Table> next() { return stream_ ? stream_->next() : std::exchange(nodes_, std::nullopt); }
  std::vector<Source> sources() const { return stream_ ? std::vector{stream_->source()} : sources_; }

 private:
  std::optional<TableStream> stream_;
  std::optional<Table> nodes_;
  std::vector<Source> sources_;
};

void score_with(const Model& judge, const Scoring& scoring) {
  const Context& ctx = scoring.ctx;
  judge.check_rate(ctx);
  Chunks stream(judge, scoring.path, scoring.options, ctx);
  Findings findings(judge);
  Schema schema;  // as read, which may lack the model's time column
  std::vector<Event> strongest;
  const auto pass_events = [&] {
    const std::vector<Event> ended = findings.take_events();
    if (judge.kind == Kind::series) scoring.sink.events(ended, schema);
    strongest.insert(strongest.end(), ended.begin(), ended.end());
    if (strongest.size() <= kEventsKept) return;
    std::ranges::sort(strongest, std::greater{},
                      [](const Event& event) { return std::pair(event.beyond_chance, event.peak_score); });
    strongest.resize(kEventsKept);
  };

  ModelState state = judge.start();
  while (const std::optional<Table> chunk = stream.next()) {
    if (schema.columns.empty()) schema = chunk->schema;
    Scores scores;
    for (std::size_t begin = 0; begin < chunk->rows(); begin += judge.batch_rows()) {
      const ScoredRows scored_rows =
          judge.score(*chunk, begin, std::min(begin + judge.batch_rows(), chunk->rows()), state, ctx);
      findings.add(*chunk, begin, scored_rows);
      scores.append(scored_rows.scores);
    }
    scoring.sink.scores(*chunk, scores, judge.kind);
    pass_events();
  }
  ScoreResult& result = scoring.result;
  result.verdict = findings.finish(ctx);
  pass_events();

  result.sources = stream.sources();
  for (const Source& source : result.sources) result.verdict.add_unread(source.unread_rows);
  result.summary = summary(result.verdict, strongest, schema, judge.kind);
  result.json = score_json(judge, result);
}

}  // namespace

void set_false_alarm_rate(AnyModel& model, double rate) {
  require_valid_rate(rate);
  std::visit(
      [&](auto& own) {
        if constexpr (requires { own.false_alarm_rate; }) own.false_alarm_rate = rate;
      },
      model);
}

ScoreResult score_into(ResultSink& sink, const AnyModel& model, const std::string& path, const ReadOptions& options,
                       const Context& caller) {
  ScoreResult result;
  const Context ctx = recording_warnings(caller, result.warnings);
  std::visit([&](const auto& own) { score_with(own, {path, options, sink, result, ctx}); }, model);
  return result;
}

void require_apart_from_scores(const std::string& input, const OutputFolder& folder) {
  require_apart(input, folder, {"scores.csv", "events.csv", "predictions.csv", "forecast.csv", "score.json"});
}

void require_apart_from_scores(const std::string& path, const ReadOptions& options, const OutputFolder& folder) {
  require_apart_from_scores(path, folder);
  if (options.edges) require_apart_from_scores(*options.edges, folder);
}

ScoreResult score_file(const AnyModel& model, const std::string& path, const ReadOptions& options, OutputFolder& folder,
                       const Context& ctx) {
  require_apart_from_scores(path, options, folder);
  ResultFiles files(folder);
  ScoreResult result = score_into(files, model, path, options, ctx);
  commit_scores(result, folder, ctx);
  return result;
}

}  // namespace andon
