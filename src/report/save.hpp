#pragma once

#include <filesystem>
#include <initializer_list>
#include <string>

#include "dmaic/result.hpp"
#include "report/output_folder.hpp"

namespace andon {

/// Refuses an input ("-" is stdin) that is, by whatever path, one of the `outputs` in the folder.
void require_apart(const std::string& input, const OutputFolder& folder, std::initializer_list<const char*> outputs);

/// The same for all that save_run may write or remove.
void require_apart_from_run(const std::string& input, const OutputFolder& folder);

/// Whether this is a CSV file or a score.json that Andon wrote.
bool is_own_output(const std::filesystem::path& file);

/// Writes and commits all of a run's files.
void save_run(const RunResult& result, OutputFolder& folder, const Context& ctx);

}  // namespace andon
