#pragma once

#include <filesystem>
#include <initializer_list>
#include <optional>
#include <string>

#include "dmaic/run.hpp"
#include "pipeline/any_model.hpp"
#include "report/output_folder.hpp"

namespace andon {

/// Refuses an input ("-" is stdin) that is, by whatever path, one of the `outputs` in the folder.
void require_apart(const std::string& input, const OutputFolder& folder, std::initializer_list<const char*> outputs);

/// The same for all that save_run may write or remove.
void require_apart_from_run(const std::string& input, const OutputFolder& folder);

/// Readies a run for save_run: checks its inputs so, and stages any heat maps.
void aim_at(OutputFolder& folder, RunRequest& request);

/// Nothing if the scores came from generated code.
std::optional<AnyModel> model_of(const RunResult& result);

/// Puts what was written in place, and removes the results of an earlier command that this one did not replace, with
/// any of `outdated`.
void commit_outputs(OutputFolder& folder, const Context& ctx, std::vector<std::string> outdated = {});

/// Writes and commits all of a run's files.
void save_run(const RunResult& result, OutputFolder& folder, const Context& ctx);

}  // namespace andon
