// Scoring new data with a saved model of any sort.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "data/reader.hpp"
#include "engine/any_model.hpp"
#include "report/output_folder.hpp"
#include "report/result_sink.hpp"

namespace andon {

struct ScoreResult {
  std::vector<Source> sources;
  Verdict verdict;
  std::string summary;
  std::vector<std::string> warnings;
  std::string json;  // score.json
};

/// One use of a model, which each sort carries out in its own way.
struct Scoring {
  const std::string& path;
  const ReadOptions& options;
  ResultSink& sink;
  ScoreResult& result;
  const Context& ctx;
};

/// A forecast has none, and is left as it is. Throws ErrorCode::bad_usage.
void set_false_alarm_rate(AnyModel& model, double rate);

/// Rows are read and scored a chunk at a time.
ScoreResult score_into(ResultSink& sink, const AnyModel& model, const std::string& path, const ReadOptions& options,
                       const Context& caller);

/// Refuses an input that scoring into the folder may write over or remove.
void require_apart_from_scores(const std::string& input, const OutputFolder& folder);
void require_apart_from_scores(const std::string& path, const ReadOptions& options, const OutputFolder& folder);

/// Checks the inputs so, scores them into the folder, and commits.
ScoreResult score_file(const AnyModel& model, const std::string& path, const ReadOptions& options, OutputFolder& folder,
                       const Context& ctx);

}  // namespace andon
