// All that a run decided and found, as plain values.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "agents/profile.hpp"
#include "agents/sop.hpp"
#include "data/table.hpp"
#include "engine/explain.hpp"
#include "engine/metrics.hpp"
#include "engine/model.hpp"
#include "engine/neighbourhood.hpp"
#include "engine/plan.hpp"
#include "engine/scores.hpp"

namespace andon {

struct DetectorModel;
struct ModelRecord;

struct Candidate {
  Plan plan;
  double utility = 0;                 // as the judge predicts it; higher is better
  std::optional<double> uncertainty;  // the deviation of `utility`, from a judge that knows it
  double estimated_seconds = 0;
  bool chosen = false;    // part of the model
  std::string why;        // chosen or not, in a sentence
  bool by_model = false;  // a language model drafted it, perhaps as the embedded Strategist did
};

/// One try of the Executor at one plan.
struct Attempt {
  Plan plan;
  std::string outcome;  // "fitted", "repaired" or "failed"
  std::string detail;   // the error and the repair; empty when fitted
};

struct PhaseRecord {
  std::string phase;  // read, measure, define, analyze, improve, control or score
  std::string agent;  // its name and version; empty for reading and scoring
  double seconds = 0;
  bool from_memory = false;
  bool by_model = false;
};

struct RunResult;
namespace report {
struct TaskSections;
}  // namespace report

/// What a task adds to a run, and how it shows that.
class TaskResult {
 public:
  static constexpr std::size_t kMostFacts = 3;  // of one sort

  virtual ~TaskResult() = default;

  virtual ModelPtr model(const RunResult& run) const = 0;
  virtual void write(const RunResult& run, OutputSink& sink) const = 0;
  /// The two to four sentences that head the report.
  virtual std::string summary(const RunResult& run) const = 0;
  virtual report::TaskSections sections(const RunResult& run) const = 0;
  /// Adds the task's own keys to run.json.
  virtual void complete(const RunResult& /*run*/, Json& /*record*/) const {}
  /// The findings in short sentences, from which a language model writes its account. By default they are the alarms.
  virtual std::vector<std::string> facts(const RunResult& run) const;
};

struct RunResult {
  std::string task;
  std::string options;  // as JSON, by the names of api/options.inc
  ReadOptions read;     // as the task used them, which may not be as they were asked for
  std::uint64_t seed = 0;
  double false_alarm_rate = 0;
  std::vector<Source> sources;  // DATA, then the test file if there is one

  Profile profile;                    // of `healthy`
  std::optional<Sop> sop;             // absent with --no-sop
  std::vector<Candidate> candidates;  // best first
  std::vector<Attempt> attempts;
  std::shared_ptr<const DetectorModel> model;

  /// The rows learnt from. With DATA alone (task type "unsupervised"), those of `scored` that were not set aside.
  Table healthy;
  Table scored;
  Scores scores;                              // row for row with `scored`
  std::vector<Event> events;                  // a series', in time order
  std::vector<ExplainedRow> top_rows;         // a table's highest scores, highest first, alarming or not
  std::vector<Neighbourhood> neighbourhoods;  // of a graph's first top rows
  Verdict verdict;
  std::optional<Metrics> metrics;
  /// With labels, what each plan of the model would have reached alone, in the order of the fitted `attempts`.
  std::vector<Metrics> plan_metrics;
  std::shared_ptr<const TaskResult> of_task;

  std::vector<std::string> warnings;
  std::vector<PhaseRecord> phases;
  std::shared_ptr<const ModelRecord> llm;  // null without language models

  std::string summary() const { return of_task->summary(*this); }
  /// Returns null if the scores came from generated code.
  ModelPtr saved_model() const { return ran_generated_code() ? nullptr : of_task->model(*this); }
  /// Then there is no model to save.
  bool ran_generated_code() const {
    return std::ranges::any_of(
        candidates, [](const Candidate& candidate) { return candidate.chosen && candidate.plan.detector.invention; });
  }
};

}  // namespace andon
