#include "data/own_output.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "data/image_set.hpp"

namespace andon {
namespace {

namespace fs = std::filesystem;

/// Every table that a task writes, with each way in which its file can start.
constexpr auto kTableFiles = std::to_array<std::pair<const char*, std::string_view>>({
    {"scores.csv", "id,score,alarm,cause\n"},
    {"scores.csv", "id,score,alarm,cause,time\n"},
    {"scores.csv", "id,score,alarm,cause,detail\n"},
    {"scores.csv", "id,score,alarm,cause,verdict\n"},
    {"scores.csv", "id,score,alarm,cause,verdict,reason\n"},
    {"events.csv", "start,end,peak,peak_score,start_row,end_row,rows,alarms,beyond_chance,sensor_1,"},
    {"cases.csv", "id,kind,severity,state,onset,opened,last_seen,"},
    {"expected.csv", "id,running,"},
    {"defects.csv", "id,x,y,width,height,heat\n"},
    {"predictions.csv", "id,predicted_"},
    {"predictions.csv", "id,\"predicted_"},
    {"forecast.csv", "time,column,forecast,lower,upper\n"},
});

bool is_own_table(std::string_view start) {
  return start.starts_with("rank,asset,status,rows,alarms,") ||
         std::ranges::any_of(kTableFiles, [&](const auto& file) { return start.starts_with(file.second); });
}

}  // namespace

std::vector<std::string> table_files_and(const std::vector<std::string>& others) {
  std::vector<std::string> names;
  for (const auto& [name, start] : kTableFiles) {
    if (names.empty() || names.back() != name) names.emplace_back(name);
  }
  names.insert(names.end(), others.begin(), others.end());
  return names;
}

bool is_own_output(const fs::path& path) {
  std::error_code ignored;
  if (path.filename() == kHeatMapFolder || path.filename() == kViewFolder)
    return fs::exists(path / kHeatMapMark, ignored);
  if (!fs::is_regular_file(fs::symlink_status(path, ignored))) return false;
  std::string start(2048, '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  const auto holds = [&](std::string_view text) { return start.find(text) != std::string::npos; };
  if (path.extension() == ".andon") return start.starts_with("andon-model");
  if (path.extension() == ".py") return start.starts_with(kScriptHeader);
  if (path.extension() == ".csv") return is_own_table(start);
  if (path.extension() == ".html")
    return start.starts_with("<!DOCTYPE html>\n") && holds(": Andon report</title>\n<style>");
  if (path.filename() == "fleet.json") return start.starts_with(R"({"format":)") && holds(R"(,"fitted":)");
  if (path.filename() == "asset.json") return start.starts_with("{\n  \"standing\": {");
  return std::ranges::all_of(std::array{"version", "kind", "false_alarm_rate", "threshold", "plan"},
                             [&](const char* key) { return holds(fmt::format("\n  \"{}\": ", key)); });
}

bool holds_own_results(const fs::path& folder) {
  return std::ranges::any_of(std::array{"run.json", "score.json", "fleet.json"},
                             [&](const char* name) { return is_own_output(folder / name); });
}

}  // namespace andon
