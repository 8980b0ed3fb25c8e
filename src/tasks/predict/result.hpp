// What a run with --target adds to its RunResult.
#pragma once

#include <optional>
#include <vector>

#include "agents/request.hpp"
#include "report/markup.hpp"
#include "tasks/predict/accuracy.hpp"
#include "tasks/predict/folds.hpp"

namespace andon {

/// How one target's predictions compare with known answers.
struct TargetCheck {
  struct Pair {
    double actual = 0;
    double predicted = 0;
  };

  std::optional<Validation> validation;  // absent where the test file had answers
  std::string unit_column;               // whose rows were held out together; empty if there is none
  Accuracy accuracy;
  std::vector<Pair> pairs;             // of a number, thinned to be drawn
  std::vector<Share> importance;       // largest first
  std::vector<std::size_t> giveaways;  // schema columns that tell the answer by themselves
};

struct LabelledResult {
  LabelledModel model;
  bool of_test_file = false;
  Predictions predictions;          // row for row with RunResult::scored
  std::vector<TargetCheck> checks;  // one per head of the model
  std::size_t faulty_rows = 0;      // predicted so, in the test file or else among the rows without an answer
};

RunResult run_labelled(const RunRequest& request, const Context& ctx);
std::shared_ptr<const TaskResult> task_result(LabelledResult labelled);
/// Adds each target's figures to run.json.
void add_targets_json(const LabelledResult& labelled, Json& record);

namespace report {

Html verdict_section(const RunResult& result, const LabelledResult& labelled);
/// Shows each target's predictions against its answers, and the columns that matter.
Html accuracy_section(const LabelledResult& labelled);
/// Shows the rows of a binary task that are most likely to be faulty.
Html likeliest_rows_section(const RunResult& result, const LabelledResult& labelled);

}  // namespace report
}  // namespace andon
