// Files that a logger names by their day, such as pump_2024-03-04.csv.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace andon {

/// Gives the folder's tables whose names hold a date with its year first. They are grouped by the rest of their names,
/// and each group is in the order of its dates.
std::map<std::string, std::vector<std::filesystem::path>> dated_files(const std::string& folder);

}  // namespace andon
