// What a run with --target adds to its RunResult.
#pragma once

#include <optional>
#include <vector>

#include "agents/request.hpp"
#include "report/markup.hpp"
#include "tasks/predict/folds.hpp"
#include "tasks/predict/labelled_model.hpp"

namespace andon {

// How well one target was predicted, always beside what guessing would give.

struct ClassAccuracy {
  std::size_t rows = 0;
  std::size_t named = 0;  // rows predicted as this class
  std::size_t hits = 0;
  std::optional<double> auroc;  // against all other classes
};

struct Accuracy {
  std::size_t rows = 0;  // with both an answer and a prediction

  // For classes. Means are over those that occur.
  /// The first index is the true class, and the second the predicted one. The last line is of classes that were not
  /// learnt.
  std::vector<std::vector<std::size_t>> confusion;
  std::vector<ClassAccuracy> classes;
  double accuracy = 0;
  double accuracy_of_commonest = 0;
  double balanced_accuracy = 0;  // the mean recall
  double macro_f1 = 0;
  std::optional<double> auroc;

  // For a number, in its unit.
  double rmse = 0;
  double mae = 0;
  double mae_of_mean = 0;
  double coverage = 0;  // of the ranges
  std::optional<double> r2;
};

Accuracy measure_accuracy(const Head& head, const Matrix& estimates, const Answers& answers);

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
