#pragma once

#include <filesystem>
#include <initializer_list>
#include <optional>
#include <string>

#include "agents/run.hpp"
#include "engine/any_model.hpp"
#include "report/output_folder.hpp"
#include "report/score_file.hpp"

namespace andon {

/// Refuses an input ("-" is stdin) that is, by whatever path, one of the `outputs` in the folder.
void require_apart(const std::string& input, const OutputFolder& folder, std::initializer_list<const char*> outputs);

/// The same for all that save_run may write or remove.
void require_apart_from_run(const std::string& input, const OutputFolder& folder);

/// Refuses, before any work, a folder that holds a fleet or has the user's own file under the name of a run's.
void require_room_for_run(const OutputFolder& folder);

/// Readies a run for save_run: checks its inputs and the folder so, and stages any heat maps.
void aim_at(OutputFolder& folder, RunRequest& request);

/// Nothing if the scores came from generated code.
std::optional<AnyModel> model_of(const RunResult& result);

/// Puts what was written in place, and removes the results of an earlier command that this one did not replace. In a
/// default folder, it first keeps a model that was not fitted on `history`.
void commit_run(OutputFolder& folder, const Source& history, const Context& ctx);

/// Adds score.json to what ResultFiles staged, and commits. A run in the folder is kept, and its model stays in place.
void commit_scores(const ScoreResult& result, OutputFolder& folder, const Context& ctx);

/// Writes and commits all of a run's files.
void save_run(const RunResult& result, OutputFolder& folder, const Context& ctx);

}  // namespace andon
