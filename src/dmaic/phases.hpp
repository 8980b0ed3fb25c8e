// One run, phase by phase. Planning is the same for every task; reading, measuring, fitting and scoring are its own.
#pragma once

#include <optional>
#include <vector>

#include "dmaic/memory.hpp"
#include "dmaic/run.hpp"

namespace andon {

class Phases {
 public:
  Phases(const RunRequest& request, const Context& caller)
      : request_(request), ctx_(recording_warnings(caller, result_.warnings)), memory_(request.memory, ctx_) {}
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
  virtual void control() = 0;
  virtual void score() = 0;

  void phase(const char* name, const Agent* agent, void (Phases::*work)());
  const Judge& judge() const;
  void define();
  void analyze();
  void improve();
  void take_given_plans();
  void remember_outcome(std::span<const std::int8_t> labels) const;

  Memory memory_;
  std::vector<Plan> plans_;
};

}  // namespace andon
