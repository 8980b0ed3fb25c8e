#include "tasks/session_result.hpp"

namespace andon {
namespace {

class SessionResult final : public TaskResult {
 public:
  SessionResult(ModelPtr model, Output output, ScoreResult scored, std::string inputs)
      : model_(std::move(model)), output_(std::move(output)), scored_(std::move(scored)), inputs_(std::move(inputs)) {}

  ModelPtr model(const RunResult& /*run*/) const override { return model_; }
  void write(const RunResult& /*run*/, OutputSink& sink) const override {
    for (const OutputTable& table : output_.tables) sink.write(table);
  }
  std::string summary(const RunResult& /*run*/) const override { return scored_.summary; }
  std::vector<std::string> facts(const RunResult& /*run*/) const override { return {scored_.summary}; }

  report::TaskSections sections(const RunResult& run) const override {
    report::TaskSections sections = *scored_.sections;
    sections.verdict = verdict_frame(run, sections.signal.value(),
                                     report::alarm_tiles(run.verdict, run.profile.kind, run.false_alarm_rate));
    sections.inputs = report::note(inputs_);
    sections.learnt_as = run.profile.rows > 0 ? report::learnt_as_healthy(run.profile) : "";
    sections.source_item = comes_in_files(run.profile.kind) ? "file" : "row";
    if (run.metrics) sections.add({{"labels", "Labels"}}, report::metrics_section(run));
    return sections;
  }

 private:
  ModelPtr model_;
  Output output_;
  ScoreResult scored_;
  std::string inputs_;
};

}  // namespace

void take_session_result(RunResult& run, ModelPtr model, Output output, const ScoreResult& scored,
                         const std::string& inputs) {
  run.verdict = scored.verdict;
  run.of_task = std::make_shared<SessionResult>(std::move(model), std::move(output), scored, inputs);
}

Scores scores_in(const Output& output) {
  Scores scores;
  const OutputTable* table = output.find("scores");
  for (std::size_t i = 0; table != nullptr && i < table->size; ++i) {
    scores.score.push_back(static_cast<float>(table->find("score")->values[i]));
    scores.alarm.push_back(table->find("alarm")->values[i] != 0 ? 1 : 0);
  }
  return scores;
}

}  // namespace andon
