#pragma once

#include <filesystem>
#include <initializer_list>
#include <optional>
#include <string>

#include "agents/request.hpp"
#include "agents/result.hpp"
#include "report/output_folder.hpp"

namespace andon {

/// The page opens offline, and stays under 5 MB whatever the size of the run.
std::string report_html(const RunResult& result);

/// Refuses an input ("-" is stdin) that is, by whatever path, one of the `outputs` in the folder.
void require_apart(const std::string& input, const OutputFolder& folder, const std::vector<std::string>& outputs);

/// Does the same for all that save_run may write or remove.
void require_apart_from_run(const std::string& input, const OutputFolder& folder);

/// Refuses, before any work, a folder that holds a fleet or has the user's own file under the name of a run's.
void require_room_for_run(const OutputFolder& folder);

/// Readies a run for save_run: checks its inputs and the folder so, and stages any heat maps.
void aim_at(OutputFolder& folder, RunRequest& request);

/// Puts what was written in place, and removes the results of an earlier command that this one did not replace. In a
/// default folder, it first keeps a model that was not fitted on `history`.
void commit_run(OutputFolder& folder, const Source& history, const Context& ctx);

/// Refuses an input that scoring into the folder may write over or remove.
void require_apart_from_scores(const std::string& input, const OutputFolder& folder);
/// Adds score.json to what was staged, and commits. A run in the folder is kept, and its model stays in place.
void commit_scores(const Model& model, const ScoreResult& result, OutputFolder& folder, const Context& ctx);

/// Writes and commits all of a run's files.
void save_run(const RunResult& result, OutputFolder& folder, const Context& ctx);

}  // namespace andon
