#pragma once

#include <string>
#include <vector>

#include "data/reader.hpp"
#include "pipeline/model.hpp"
#include "report/output_folder.hpp"

namespace andon {

struct ScoreResult {
  Model model;
  Source source;
  Verdict verdict;
  std::string summary;
  std::vector<std::string> warnings;
};

/// Refuses an input that score_file may write over or remove.
void require_apart_from_scores(const std::string& input, const OutputFolder& folder);

/// Scores a file a chunk at a time, and commits scores.csv, score.json and, for a series, events.csv.
ScoreResult score_file(Model model, const std::string& path, const ReadOptions& options, OutputFolder& folder,
                       const Context& caller);

}  // namespace andon
