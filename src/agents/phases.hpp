// One run, phase by phase. Planning is the same for every task; reading, measuring, fitting and scoring are its own.
#pragma once

#include <optional>
#include <vector>

#include "agents/memory.hpp"
#include "agents/request.hpp"

namespace andon {

class Phases {
 public:
  Phases(const RunRequest& request, const Context& caller);
  virtual ~Phases() = default;

  RunResult perform() &&;

 protected:
  /// Read, Measure and Define.
  void study();
  void read_data();
  /// Reads any test file against the schema of `data_`.
  void read_test();
  /// Ends Measure, once the brief has its profile.
  void complete_brief(std::size_t fitting_rows);
  /// Analyze and Improve, which may be repeated with another brief.
  void plan();
  /// Sets the metrics, of the result's scores and of each column of `member_scores`. Does nothing without labels.
  void compare_with_labels(std::span<const std::int8_t> labels, MatrixView member_scores);
  const Executor& executor() const;
  /// What a language model has said of the columns, by name. It is empty unless the model may shape the scores.
  std::map<std::string, std::string> meanings() const;
  /// Takes the plans with generated code out of the shortlist, so that Control can be repeated. Rethrows if no other is
  /// left.
  void retire_scripts(const Error& error);
  bool plans_given() const { return request_.method || !request_.plans.empty(); }

  const RunRequest& request_;
  RunResult result_;
  Context ctx_;
  Table data_;
  std::vector<std::string> target_names_;
  std::optional<Table> test_;
  Brief brief_;

 private:
  virtual void read() = 0;
  virtual void measure() = 0;
  /// It is asked after Measure. A run that learns nothing has no plans to draft.
  virtual bool fits_plans() const { return true; }
  virtual void control() = 0;
  virtual void score() = 0;

  void phase(const char* name, const Agent* agent, void (Phases::*work)());
  const Judge& judge() const;
  /// What `ask` gives for the language model's agent, if there is one and it does not fail.
  template <class Role, class Ask>
  auto by_model(const char* role, const std::shared_ptr<const Role>& agent, Ask ask)
      -> std::optional<decltype(ask(*agent))>;
  void define();
  void draft_by_model();
  void add_model_reserves(std::span<const Plan> plans);
  void record_models();
  void analyze();
  void improve();
  void take_given_plans();
  void take_shared_plans();
  void remember_outcome(std::span<const std::int8_t> labels) const;

  const ModelAgents& models_;
  Memory memory_;
  // A language model's keywords and SOP stay out of `brief_`, so that they cannot steer the embedded agents.
  Insight insight_;                          // for the report, and for the models in later roles
  std::optional<std::vector<Plan>> drafts_;  // of a language model
  std::shared_ptr<ModelRecord> record_;
  std::vector<Plan> plans_;
};

}  // namespace andon
