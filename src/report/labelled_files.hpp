// The files of a labelled task. See docs/labelled.md.
#pragma once

#include <optional>
#include <ostream>
#include <string>

#include "pipeline/labelled/labelled_model.hpp"
#include "report/csv.hpp"
#include "report/output_folder.hpp"
#include "report/score_file.hpp"

namespace andon {

/// predictions.csv and, for a binary task, scores.csv.
class PredictionFiles {
 public:
  PredictionFiles(const LabelledModel& model, OutputFolder& folder);

  /// One chunk, written in the file's own order.
  void add(const Table& rows, const Predictions& predictions);

 private:
  const LabelledModel& model_;
  std::ostream& out_;
  std::optional<ScoresCsv> scores_;
};

/// Predicts a file a chunk at a time, and commits those files and score.json.
ScoreResult score_file(const LabelledModel& model, const std::string& path, ReadOptions options, OutputFolder& folder,
                       const Context& caller);

}  // namespace andon
