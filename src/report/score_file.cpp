#include "report/score_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "pipeline/findings.hpp"
#include "report/csv.hpp"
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

}  // namespace

void warn_of_earlier_run(const std::filesystem::path& folder, const Context& ctx) {
  std::error_code ignored;
  if (!exists(folder / "run.json", ignored) && !exists(folder / "report.html", ignored)) return;
  ctx.warn(
      fmt::format("'{}' holds a run: its CSV files are replaced, while report.html and "
                  "run.json still describe that run. To keep them together, choose another folder with --out.",
                  folder.string()));
}

void require_apart_from_scores(const std::string& input, const OutputFolder& folder) {
  require_apart(input, folder, {"scores.csv", "events.csv", "predictions.csv", "forecast.csv", "score.json"});
}

ScoreResult score_file(const Model& judge, const std::string& path, const ReadOptions& options, OutputFolder& folder,
                       const Context& caller) {
  ScoreResult result;
  const Context ctx = recording_warnings(caller, result.warnings);
  judge.check_rate(ctx);
  warn_of_earlier_run(folder.path(), ctx);

  Chunks stream(judge, path, options, ctx);
  ScoresCsv scores_csv(folder.open("scores.csv"), judge.kind);
  std::optional<EventsCsv> events_csv;
  Findings findings(judge);
  std::vector<Event> strongest;
  const auto write_events = [&] {
    for (Event& event : findings.take_events()) {
      events_csv->add(event);
      strongest.push_back(std::move(event));
    }
    if (strongest.size() <= kEventsKept) return;
    std::ranges::sort(strongest, std::greater{},
                      [](const Event& event) { return std::pair(event.beyond_chance, event.peak_score); });
    strongest.resize(kEventsKept);
  };

  ModelState state = judge.start();
  Schema schema;  // as read, which may lack the model's time column
  while (const std::optional<Table> chunk = stream.next()) {
    if (schema.columns.empty()) schema = chunk->schema;
    if (judge.kind == Kind::series && !events_csv) events_csv.emplace(folder.open("events.csv"), schema);
    Scores scores;
    for (std::size_t begin = 0; begin < chunk->rows(); begin += judge.batch_rows()) {
      const Judgement judgement =
          judge.score(*chunk, begin, std::min(begin + judge.batch_rows(), chunk->rows()), state, ctx);
      findings.add(*chunk, begin, judgement);
      scores.append(judgement.scores);
    }
    scores_csv.add(*chunk, scores);
    write_events();
  }
  result.verdict = findings.finish(ctx);
  write_events();

  result.sources = stream.sources();
  result.summary = summary(result.verdict, strongest, schema, judge.kind);
  folder.write("score.json", score_json(judge, result));
  commit_outputs(folder, ctx);
  return result;
}

}  // namespace andon
