#include "tasks/detect/task.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "engine/model_file.hpp"
#include "report/findings.hpp"
#include "report/json_parts.hpp"
#include "report/sections.hpp"
#include "tasks/detect/session.hpp"

namespace andon {
namespace {

using namespace report;

Signal signal_for(const RunResult& result) {
  const auto faults = std::ranges::count_if(result.events, &Event::beyond_chance);
  const Verdict& verdict = result.verdict;
  const std::string items = std::string(item_of(result.profile.kind)) + 's';
  if (!verdict.found && faults > 0) return {"fair", "Nothing certain, but an event stands out"};
  if (verdict.inconclusive()) return {"fair", "Nothing certain, but many " + items + " alarmed"};
  if (!verdict.found) return {"good", "Nothing found"};
  if (result.profile.kind != Kind::series) return {"poor", "Unusual " + items + " found"};
  if (faults == 0) return {"fair", "More alarms than chance explains"};
  const std::vector<Share>& leading = strongest(result.events, 1).front()->leading;
  if (leading.empty()) return {"poor", "Fault found"};
  return {"poor", "Fault found, showing in " + shortened(result.scored.schema.columns[leading.front().column].name)};
}

class DetectionResult final : public TaskResult {
 public:
  explicit DetectionResult(Output findings) : findings_(std::move(findings)) {}

  ModelPtr model(const RunResult& run) const override { return std::make_shared<DetectionModel>(run.model); }

  void write(const RunResult& run, OutputSink& sink) const override {
    write_scores(run.scored, run.scores, run.profile.kind, sink);
    for (const OutputTable& table : findings_.tables) sink.write(table);
  }

  std::string summary(const RunResult& run) const override {
    return detection_summary(run.verdict, run.events, run.scored.schema, run.profile.kind, &run);
  }

  TaskSections sections(const RunResult& run) const override {
    const Kind kind = run.profile.kind;
    TaskSections own{
        .verdict = verdict_frame(run, signal_for(run), alarm_tiles(run.verdict, kind, run.false_alarm_rate)),
        .learnt_as = learnt_as_healthy(run.profile)};
    if (kind == Kind::table) {
      own.add({{"score", "Scores"}, {"rows", "Rows"}}, html("{}{}", score_section(run), top_rows_section(run)));
    } else if (kind == Kind::graph) {
      own.add({{"nodes", "Nodes"}, {"score", "Scores"}}, html("{}{}", graph_section(run), score_section(run)));
    } else if (run.scored.rows() > 0) {
      own.add({{"score", "Score"}, {"events", "Events"}, {"sensors", "Sensors"}}, series_sections(run));
      own.has_charts = true;
    }
    if (run.metrics) own.add({{"labels", "Labels"}}, metrics_section(run));
    return own;
  }

 private:
  Output findings_;
};

}  // namespace

Output DetectionModel::outputs() const {
  Output output;
  write_scores({.schema = inputs()}, {}, kind(), output);
  Findings(fitted()).write(inputs(), output);
  return output;
}

Json DetectionModel::settings() const {
  return settings_json(kind(), fitted().false_alarm_rate,
                       list(fitted().members, [](const Member& member) { return Json(member.plan); }));
}

std::unique_ptr<Session> DetectionModel::start() const { return std::make_unique<DetectionSession>(fitted()); }

std::vector<float> DetectionModel::plain_scores(const Frame& frame, const Context& ctx) const {
  std::vector<float> scores;
  scores.reserve(frame.rows());
  DetectionSession session(fitted());
  while (scores.size() < frame.rows()) {
    const std::size_t end = std::min(scores.size() + fitted().batch_rows(), frame.rows());
    const Table rows = read_plain(frame, inputs(), scores.size(), end);
    session.scan(rows, 0, rows.rows(), ctx, [&](std::size_t /*begin*/, const ScoredRows& batch) {
      scores.insert(scores.end(), batch.scores.score.begin(), batch.scores.score.end());
    });
  }
  return scores;
}

/// A graph is read whole.
void DetectionModel::score_source(const std::string& path, const ReadOptions& options, OutputSink& sink,
                                  ScoreResult& result, const Context& ctx) const {
  fitted().check_rate(ctx);
  if (!fitted().nodes) return Model::score_source(path, options, sink, result, ctx);
  GraphData graph = fitted().nodes->read(path, options, ctx);
  result.sources = std::move(graph.sources);
  DetectionSession session(fitted());
  session.push(graph.nodes, sink, ctx);
  session.conclude(result, sink, ctx);
}

std::shared_ptr<const TaskResult> detection_result(Output findings) {
  return std::make_shared<DetectionResult>(std::move(findings));
}

const Task& detect_task() {
  static const Task task{.name = "detect",
                         .may_invent = true,
                         .takes = [](const RunRequest& /*request*/) { return true; },
                         .run = run_detection,
                         .trial = detection_trial,
                         .saved = [](const Reader& /*in*/) { return true; },
                         .load = [](const Reader& in, const NeuralOptions& /*options*/,
                                    const Context& /*ctx*/) { return DetectionModel::of(detector_model_in(in)); }};
  return task;
}

}  // namespace andon
