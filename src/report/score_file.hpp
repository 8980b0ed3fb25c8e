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

/// Scores a file a chunk at a time, and commits scores.csv, score.json and, for a series, events.csv.
ScoreResult score_file(Model model, const std::string& path, const ReadOptions& options, OutputFolder& folder,
                       const Context& caller);

}  // namespace andon
