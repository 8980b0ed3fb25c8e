// Learns what is healthy in a table, a series or a graph, and scores the rest.
#pragma once

#include "report/markup.hpp"
#include "tasks/fitted_model.hpp"
#include "tasks/task.hpp"

namespace andon {

class DetectionModel final : public FittedModel<DetectorModel, DetectionModel> {
 public:
  using FittedModel::FittedModel;

  Kind kind() const override { return fitted().kind; }
  const Schema& inputs() const override { return fitted().schema; }
  double time_step() const override { return fitted().encoder.time_step(); }
  Output outputs() const override;
  Json settings() const override;
  std::unique_ptr<Session> start() const override;
  bool detects() const override { return true; }
  std::vector<float> plain_scores(const Frame& frame, const Context& ctx) const override;

 private:
  void score_source(const std::string& path, const ReadOptions& options, OutputSink& sink, ScoreResult& result,
                    const Context& ctx) const override;
};

RunResult run_detection(const RunRequest& request, const Context& ctx);
std::unique_ptr<PlanTrial> detection_trial(const RunRequest& request, const Context& ctx);
/// `findings` has the tables that Findings::write gave.
std::shared_ptr<const TaskResult> detection_result(Output findings);

/// `run` is null where the rows are no longer at hand. Then `events` may come in any order, and need not be all.
std::string detection_summary(const Verdict& verdict, std::span<const Event> events, const Schema& schema, Kind kind,
                              const RunResult* run);

namespace report {

/// Shows the score, the events and the sensors, with the data that charts.js draws.
Html series_sections(const RunResult& result);
/// Shows the top nodes amid their neighbours.
Html graph_section(const RunResult& result);

}  // namespace report
}  // namespace andon
