// What a run with --target adds to its RunResult.
#pragma once

#include <optional>
#include <vector>

#include "engine/labelled/accuracy.hpp"
#include "engine/labelled/folds.hpp"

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

}  // namespace andon
