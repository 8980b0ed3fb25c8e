#include "tasks/detect/task.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "engine/findings.hpp"
#include "engine/model_file.hpp"
#include "report/findings.hpp"
#include "report/json_parts.hpp"
#include "report/sections.hpp"

namespace andon {
namespace {

using namespace report;

class DetectionSession final : public Session {
 public:
  explicit DetectionSession(const DetectorModel& model) : model_(model) {}

  void push(const Table& rows, OutputSink& sink, const Context& ctx) override {
    if (schema_.columns.empty()) schema_ = rows.schema;
    Scores scores;
    for (std::size_t begin = 0; begin < rows.rows(); begin += model_.batch_rows()) {
      const ScoredRows scored =
          model_.score(rows, begin, std::min(begin + model_.batch_rows(), rows.rows()), state_, ctx);
      findings_->add(rows, begin, scored);
      scores.append(scored.scores);
    }
    write_scores(rows, scores, model_.kind, sink);
    pass_events(sink);
  }

  void conclude(ScoreResult& result, OutputSink& sink, const Context& ctx) override {
    result.set_verdict(findings_->finish(ctx));
    pass_events(sink);
    result.summary = detection_summary(result.verdict, std::exchange(strongest_, {}), schema_, model_.kind, nullptr);
    findings_.emplace(model_);
  }

  void save(const Writer& out) const override { state_.save(out); }
  void load(const Reader& in) override { state_ = model_.load_state(in); }

 private:
  void pass_events(OutputSink& sink) {
    constexpr std::size_t kEventsKept = 1000;  // for the summary
    const std::vector<Event> ended = findings_->take_events();
    if (model_.kind == Kind::series) write_events(ended, schema_, sink);
    strongest_.insert(strongest_.end(), ended.begin(), ended.end());
    if (strongest_.size() <= kEventsKept) return;
    std::ranges::sort(strongest_, std::greater{},
                      [](const Event& event) { return std::pair(event.beyond_chance, event.peak_score); });
    strongest_.resize(kEventsKept);
  }

  const DetectorModel& model_;
  ModelState state_ = model_.start();
  std::optional<Findings> findings_{model_};
  Schema schema_;  // as it was read, which may lack the model's time column
  std::vector<Event> strongest_;
};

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
  ModelPtr model(const RunResult& run) const override { return std::make_shared<DetectionModel>(run.model); }

  void write(const RunResult& run, OutputSink& sink) const override {
    write_scores(run.scored, run.scores, run.profile.kind, sink);
    if (run.profile.kind == Kind::series) write_events(run.events, run.scored.schema, sink);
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
};

}  // namespace

Output DetectionModel::outputs() const {
  Output output;
  write_scores({.schema = inputs()}, {}, kind(), output);
  if (kind() == Kind::series) write_events({}, inputs(), output);
  return output;
}

Json DetectionModel::settings() const {
  return settings_json(kind(), fitted().false_alarm_rate,
                       list(fitted().members, [](const Member& member) { return Json(member.plan); }));
}

std::unique_ptr<Session> DetectionModel::start() const { return std::make_unique<DetectionSession>(fitted()); }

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

std::shared_ptr<const TaskResult> detection_result() { return std::make_shared<DetectionResult>(); }

const Task& detect_task() {
  static const Task task{.name = "detect",
                         .takes = [](const RunRequest& /*request*/) { return true; },
                         .run = run_detection,
                         .trial = detection_trial,
                         .saved = [](const Reader& /*in*/) { return true; },
                         .load = [](const Reader& in, const NeuralOptions& /*options*/,
                                    const Context& /*ctx*/) { return DetectionModel::of(detector_model_in(in)); }};
  return task;
}

}  // namespace andon
