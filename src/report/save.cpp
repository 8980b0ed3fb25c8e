#include "report/save.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <sstream>

#include "core/error.hpp"
#include "dmaic/image_run.hpp"
#include "dmaic/labelled_result.hpp"
#include "report/csv.hpp"
#include "report/forecast_files.hpp"
#include "report/html.hpp"
#include "report/image_files.hpp"
#include "report/model_files.hpp"
#include "report/result_files.hpp"
#include "report/run_json.hpp"

namespace andon {
namespace {

bool is_own_output(const std::filesystem::path& file) {
  std::error_code ignored;
  if (file.filename() == kHeatMapFolder || file.filename() == kViewFolder)
    return std::filesystem::exists(file / kHeatMapMark, ignored);
  if (!std::filesystem::is_regular_file(std::filesystem::symlink_status(file, ignored))) return false;
  std::string start(512, '\0');
  std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
  if (file.extension() == ".andon") return start.starts_with("andon-model");
  if (file.extension() == ".py") return start.starts_with(report::kScriptHeader);
  if (file.extension() == ".csv") {
    std::ostringstream header;
    const EventsCsv empty(header, {});
    return start.starts_with(header.str()) || start.starts_with(kDefectsHeader) || start.starts_with(kForecastHeader) ||
           start.starts_with("id,score,alarm,cause") || start.starts_with("id,predicted_") ||
           start.starts_with("id,\"predicted_");
  }
  return std::ranges::all_of(
      std::array{"version", "kind", "false_alarm_rate", "threshold", "plan"},
      [&](const char* key) { return start.find(fmt::format("\n  \"{}\": ", key)) != start.npos; });
}

}  // namespace

void require_apart(const std::string& input, const OutputFolder& folder, std::initializer_list<const char*> outputs) {
  struct stat given = {};
  if ((input == "-" ? ::fstat(STDIN_FILENO, &given) : ::stat(input.c_str(), &given)) != 0) return;
  for (const char* name : outputs) {
    const std::filesystem::path output = folder.path() / name;
    struct stat there = {};
    if (::stat(output.c_str(), &there) != 0 || there.st_dev != given.st_dev || there.st_ino != given.st_ino) continue;
    throw Error(ErrorCode::bad_output,
                fmt::format("{}: this input is also the output '{}', and could be lost",
                            input == "-" ? "standard input" : input, output.string()),
                "Choose another folder with --out, or rename the file");
  }
}

void require_apart_from_run(const std::string& input, const OutputFolder& folder) {
  require_apart(input, folder,
                {"scores.csv", "events.csv", "predictions.csv", "forecast.csv", "model.andon", "run.json",
                 "report.html", "score.json"});
}

void aim_at(OutputFolder& folder, RunRequest& request) {
  if (std::error_code ignored; exists(folder.path() / "fleet.json", ignored)) {
    throw Error(ErrorCode::bad_output, fmt::format("'{}' holds a fleet", folder.path().string()),
                "Choose another folder with --out");
  }
  for (const std::optional<std::string>& input : {std::optional(request.data), request.test, request.read.edges}) {
    if (input) require_apart_from_run(*input, folder);
  }
  if (is_image_run(request)) request.heat_maps = heat_maps_into(folder);
}

std::optional<AnyModel> model_of(const RunResult& result) {
  if (result.labelled) return result.labelled->model;
  if (result.forecast) return result.forecast->model;
  if (result.images) return result.images->model;
  if (result.ran_generated_code()) return std::nullopt;
  return *result.model;
}

void commit_outputs(OutputFolder& folder, const Context& ctx, std::vector<std::string> outdated) {
  ctx.throw_if_cancelled();
  outdated.insert(outdated.end(), {"scores.csv", "events.csv", "predictions.csv", "defects.csv", "forecast.csv",
                                   "score.json", kHeatMapFolder, kViewFolder});
  folder.commit(outdated, is_own_output);
}

void save_run(const RunResult& result, OutputFolder& folder, const Context& ctx) {
  ctx.progress("Writing");
  ResultFiles files(folder);
  pour(result, files);
  if (const std::optional<AnyModel> model = model_of(result)) folder.write("model.andon", serialise(*model));
  folder.write("run.json", run_json(result));
  folder.write("report.html", report_html(result));
  report::write_scripts(result, folder);
  std::vector<std::string> outdated = report::script_files();
  outdated.emplace_back("model.andon");
  commit_outputs(folder, ctx, outdated);
}

}  // namespace andon
