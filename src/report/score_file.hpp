#pragma once

#include <string>
#include <vector>

#include "data/reader.hpp"
#include "pipeline/model.hpp"
#include "report/output_folder.hpp"

namespace andon {

struct ScoreResult {
  std::vector<Source> sources;
  Verdict verdict;
  std::string summary;
  std::vector<std::string> warnings;
};

/// Refuses an input that score_file may write over or remove.
void require_apart_from_scores(const std::string& input, const OutputFolder& folder);

/// Says so if the folder holds a run, whose scores are about to be replaced.
void warn_of_earlier_run(const std::filesystem::path& folder, const Context& ctx);

/// Scores a file a chunk at a time, and commits scores.csv, score.json and, for a series, events.csv.
ScoreResult score_file(const Model& judge, const std::string& path, const ReadOptions& options, OutputFolder& folder,
                       const Context& caller);

}  // namespace andon
