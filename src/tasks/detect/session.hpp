#pragma once

#include <functional>
#include <optional>

#include "engine/findings.hpp"
#include "engine/model.hpp"
#include "report/sections.hpp"
#include "tasks/detect/case_traces.hpp"

namespace andon {

/// The only loop that scores rows with a detector. Runs, scoring, watches and replays all go through it.
class DetectionSession final : public Session {
 public:
  using Score = std::function<ScoredRows(const Table& rows, std::size_t begin, std::size_t end, ModelState& state,
                                         const Context& ctx)>;
  /// Is given each batch with the place of its first row in the table.
  using BatchVisitor = std::function<void(std::size_t begin, const ScoredRows& batch)>;

  /// Any `score` stands in for the model's own scoring. A run uses it to score the fitted rows out of fold.
  explicit DetectionSession(const DetectorModel& model, Score score = {}) : model_(model), score_(std::move(score)) {}

  void push(const Table& rows, OutputSink& sink, const Context& ctx) override;
  void conclude(ScoreResult& result, OutputSink& sink, const Context& ctx) override;
  void save(Writer& out) const override;
  void load(const Reader& in) override;

  /// Scores rows [begin, end) and draws no conclusion from them. Later rows of a series still depend on them.
  void scan(const Table& rows, std::size_t begin, std::size_t end, const Context& ctx, const BatchVisitor& on_batch);
  /// Scores rows [begin, end) and adds them to the findings. Either visitor may be empty.
  void judge(const Table& rows, std::size_t begin, std::size_t end, const Context& ctx, const BatchVisitor& on_batch,
             const RowVisitor& on_row = {});
  /// The reference lasts until `conclude`.
  Findings& findings() { return *findings_; }
  /// Keeps the course of each case for the report. Give it as the `on_row` of `judge`.
  RowVisitor tracer();
  /// Call this after Findings::finish. It writes a series' cases, and adds them to the report's sections.
  std::vector<Case> conclude_cases(const Schema& schema, OutputSink& sink, report::TaskSections& sections);

 private:
  void pass_events(OutputSink& sink);

  const DetectorModel& model_;
  Score score_;
  ModelState state_ = model_.start();
  std::optional<Findings> findings_{model_};
  std::optional<CaseTraces> traces_;
  Schema schema_;                 // as it was read, which may lack the model's time column
  std::vector<Event> strongest_;  // for the summary
};

/// Scores a whole table from a fresh start, and keeps the evidence of every row.
ScoredRows replay(const DetectorModel& model, const Table& table, const Context& ctx);

}  // namespace andon
