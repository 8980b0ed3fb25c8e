#include "tasks/detect/task.hpp"

#include <algorithm>

#include "baseline/baseline.hpp"
#include "core/text.hpp"
#include "engine/model_file.hpp"
#include "report/findings.hpp"
#include "report/json_parts.hpp"
#include "report/sections.hpp"
#include "tasks/detect/cases.hpp"
#include "tasks/detect/machine.hpp"
#include "tasks/detect/session.hpp"

namespace andon {
namespace {

using namespace report;

Signal signal_for(const RunResult& result, std::span<const Case> cases) {
  const Verdict& verdict = result.verdict;
  const std::string items = std::string(item_of(result.profile.kind)) + 's';
  if (verdict.inconclusive() && verdict.strong_events > 0) return {"fair", "Nothing certain, but an event stands out"};
  if (verdict.inconclusive()) return {"fair", "Nothing certain, but many " + items + " alarmed"};
  if (!verdict.found) return {"good", "Nothing found"};
  if (cases.empty()) return {"poor", "Unusual " + items + " found"};
  const std::size_t column = by_urgency(cases).front()->sensors.front();
  return {"poor", "Fault found, showing in " + shortened(result.scored.schema.columns[column].name)};
}

Json machine_json(const Baseline& baseline, const Schema& schema) {
  Json smallest = Json::object();
  for (std::size_t j = 0; baseline.values && j < baseline.values->sensors.size(); ++j) {
    const ExpectedValues& values = *baseline.values;
    smallest[schema.columns[values.sensors[j].column].name] = values.smallest_shift(j);
  }
  Json json = roles_json(baseline.roles, schema);
  json.update({{"false_cases", baseline.false_cases},
               {"healthy_stops", baseline.stops.count()},
               {"machines", baseline.values ? baseline.values->machines : 1},
               {"smallest_changes", smallest}});
  return json;
}

class DetectionResult final : public TaskResult {
 public:
  explicit DetectionResult(DetectionRecords records) : records_(std::move(records)) {}

  ModelPtr model(const RunResult& run) const override { return std::make_shared<DetectionModel>(run.model); }

  void write(const RunResult& run, OutputSink& sink) const override {
    write_scores(run.scored, run.scores, run.profile.kind, sink);
    for (const OutputTable& table : records_.tables.tables) sink.write(table);
  }

  std::string summary(const RunResult& run) const override {
    return detection_summary({run.verdict, run.events, records_.cases, run.scored.schema, *run.model, &run});
  }

  TaskSections sections(const RunResult& run) const override {
    const Kind kind = run.profile.kind;
    TaskSections own{.verdict = verdict_frame(run, signal_for(run, records_.cases),
                                              alarm_tiles(run.verdict, kind, run.false_alarm_rate)),
                     .links = records_.leading.links,
                     .body = records_.leading.body,
                     .learnt_as = learnt_as_healthy(run.profile)};
    if (kind == Kind::table) {
      own.add({{"score", "Scores"}, {"rows", "Rows"}}, html("{}{}", score_section(run), top_rows_section(run)));
    } else if (kind == Kind::graph) {
      own.add({{"nodes", "Nodes"}, {"score", "Scores"}}, html("{}{}", graph_section(run), score_section(run)));
    } else if (run.scored.rows() > 0) {
      own.add({{"score", "Score"}, {"events", "Events"}, {"sensors", "Sensors"}}, series_sections(run));
      own.add({{"machine", "Machine"}}, machine_section(*run.model));
      own.has_charts = true;
    }
    if (run.metrics) own.add({{"labels", "Labels"}}, metrics_section(run));
    return own;
  }

 private:
  DetectionRecords records_;
};

}  // namespace

Output DetectionModel::outputs() const {
  Output output;
  write_scores({.schema = inputs()}, {}, kind(), output);
  if (kind() != Kind::series) return output;
  write_events({}, inputs(), output);
  output.write(cases_table({}, fitted(), inputs()));
  return output;
}

Json DetectionModel::settings() const {
  Json settings = settings_json(kind(), fitted().false_alarm_rate,
                                list(fitted().members, [](const Member& member) { return Json(member.plan); }));
  if (fitted().baseline) settings["machine"] = machine_json(*fitted().baseline, inputs());
  return settings;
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

std::shared_ptr<const TaskResult> detection_result(DetectionRecords records) {
  return std::make_shared<DetectionResult>(std::move(records));
}

const Task& detect_task() {
  static const Task task{.name = "detect",
                         .may_invent = true,
                         .takes = [](const RunRequest& /*request*/) { return true; },
                         .run = run_detection,
                         .trial = detection_trial,
                         .pool = learn_shared_baseline,
                         .saved = [](const Reader& /*in*/) { return true; },
                         .load = [](const Reader& in, const NeuralOptions& /*options*/,
                                    const Context& /*ctx*/) { return DetectionModel::of(detector_model_in(in)); }};
  return task;
}

}  // namespace andon
