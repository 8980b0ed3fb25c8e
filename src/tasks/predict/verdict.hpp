// The verdict of a labelled task in a plant engineer's words.
#pragma once

#include <string>
#include <vector>

#include "agents/result.hpp"
#include "tasks/predict/result.hpp"

namespace andon {

/// What was predicted for a file, gathered a chunk at a time.
class PredictionTally {
 public:
  explicit PredictionTally(const LabelledModel& model);

  void add(const Predictions& predictions);
  std::string sentences(const Verdict& verdict) const;

 private:
  struct Count {
    std::vector<std::size_t> named;  // per class
    double least = HUGE_VAL;
    double most = -HUGE_VAL;
  };

  std::string clause(std::size_t target) const;

  const LabelledModel& model_;
  std::vector<Count> counts_;
};

namespace report {

enum class Skill { unknown, none, rough, good };

/// Compares with guessing, and allows for how few rows were checked.
Skill skill_of(const Target& target, const Accuracy& accuracy);

/// Gives words such as "48 rows of the test file" or "240 rows held out in turn".
std::string checked_rows(const TargetCheck& check);

/// Cuts the text short, and quotes it.
std::string in_quotes(std::string_view text);

}  // namespace report

std::string summary(const RunResult& result, const LabelledResult& labelled);

}  // namespace andon
