// Judges each cycle of a machine that repeats one job. See docs/cycles.md.
#pragma once

#include "report/sections.hpp"
#include "tasks/cycles/cycle_model.hpp"
#include "tasks/fitted_model.hpp"
#include "tasks/task.hpp"

namespace andon {

class CycleSession final : public Session {
 public:
  explicit CycleSession(const CycleModel& model);

  void push(const Table& rows, OutputSink& sink, const Context& ctx) override;
  void flush(Lull lull, OutputSink& sink, const Context& ctx) override;
  void conclude(ScoreResult& result, OutputSink& sink, const Context& ctx) override;
  void save(Writer& out) const override;
  void load(const Reader& in) override;

  /// Takes what another cutter gave. A cycle is judged by `detector`.
  void add(const Cycle& cycle, const CurveDetector& detector, OutputSink& sink, const Context& ctx);
  CycleCutter cutter() const;

 private:
  void add_outside(const Cycle& outside, OutputSink& sink);

  const CycleModel& model_;
  CycleCutter cutter_ = cutter();
  ItemFindings findings_;
  std::size_t busy_stretches_ = 0;  // since the last cycle
  std::vector<JudgedCycle> shown_;  // the worst of each of a few causes, highest first
};

RunResult run_cycles(const RunRequest& request, const Context& ctx);
ModelPtr cycle_task_model(CycleModel model);

namespace report {

/// Draws each of the cycles over the band of the good ones.
Html cycles_section(const CycleModel& model, std::span<const JudgedCycle> shown);

}  // namespace report
}  // namespace andon
