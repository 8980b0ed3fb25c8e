// Tells what Andon wrote from a user's files, so that the one is never read as data and the other never replaced.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace andon {

inline constexpr const char* kHeatMapFolder = "heatmaps";
inline constexpr const char* kViewFolder = "views";
inline constexpr std::string_view kScriptHeader = "# A language model wrote this for Andon. Nobody has reviewed it.\n";

/// Gives the name of every table file that a task may write, followed by the `others`.
std::vector<std::string> table_files_and(const std::vector<std::string>& others);

/// Says whether Andon wrote this file or folder, as far as its name and its first bytes show.
bool is_own_output(const std::filesystem::path& path);

/// Says whether the folder has the record of a run, a scoring or a fleet.
bool holds_own_results(const std::filesystem::path& folder);

}  // namespace andon
