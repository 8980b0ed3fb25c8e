// Learns what is healthy in a table, a series or a graph, and scores the rest.
#pragma once

#include "engine/case.hpp"
#include "report/sections.hpp"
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

/// What a detection has found beside the members of RunResult.
struct DetectionRecords {
  Output tables;  // all but the scores
  std::vector<Case> cases;
  report::TaskSections leading;  // the report's first sections
};
std::shared_ptr<const TaskResult> detection_result(DetectionRecords records);

struct Detection {
  const Verdict& verdict;
  std::span<const Event> events;
  std::span<const Case> cases;
  const Schema& schema;  // of the rows as they were read
  const DetectorModel& model;
  /// It is null where the rows are no longer at hand. Then `events` may come in any order, and need not be all.
  const RunResult* run = nullptr;
};
std::string detection_summary(const Detection& detection);

class CaseTraces;

namespace report {

/// Shows the score, the events and the sensors, with the data that charts.js draws.
Html series_sections(const RunResult& result);
/// Shows each case with its actual and expected values.
Html cases_section(std::span<const Case> cases, const CaseTraces& traces, const DetectorModel& model,
                   const Schema& schema);
/// Shows the roles, the budget of false cases, and the smallest change that each sensor would show.
Html machine_section(const DetectorModel& model);
/// Shows the top nodes amid their neighbours.
Html graph_section(const RunResult& result);

}  // namespace report
}  // namespace andon
