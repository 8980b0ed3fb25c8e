#include "report/save.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "core/error.hpp"
#include "report/csv.hpp"
#include "report/earlier_outputs.hpp"
#include "report/model_files.hpp"
#include "report/page.hpp"
#include "report/run_json.hpp"
#include "report/sections.hpp"

namespace andon {
namespace {

/// Says whether the folder's run left a model, and learnt from other data than `history`.
bool holds_model_of_other_data(const std::filesystem::path& folder, const Source& history) {
  if (!is_own_output(folder / "model.andon") || !is_own_output(folder / "run.json")) return false;
  const Json record = Json::parse(std::ifstream(folder / "run.json"), nullptr, false);
  return text_at(record, "/inputs/0/sha256") != history.sha256;
}

void commit_outputs(OutputFolder& folder, std::vector<std::string> outdated, const std::function<void()>& before,
                    const Context& ctx) {
  ctx.throw_if_cancelled();
  std::ranges::copy(table_files_and({"score.json", kHeatMapFolder, kViewFolder}), std::back_inserter(outdated));
  folder.commit(outdated, is_own_output, before);
}

}  // namespace

using namespace report;

std::string report_html(const RunResult& result) {
  const TaskSections own = result.of_task->sections(result);
  Html links = html("{}{}", link("verdict", "Verdict"), own.links);
  Html body = html("{}{}{}", own.verdict, generated_code_section(result), own.body);
  if (const Html account = account_section(result); !account.empty()) {
    links += link("account", "Account");
    body += account;
  }
  links += html("{}{}", link("quality", "Data quality"), link("audit", "Audit trail"));
  body += quality_section(result, own.inputs);
  body += audit_section(result, own);

  return page(result.sources.empty() ? "-" : result.sources.back().name, links, body, own.has_charts);
}

void require_apart(const std::string& input, const OutputFolder& folder, const std::vector<std::string>& outputs) {
  struct stat given = {};
  if ((input == "-" ? ::fstat(STDIN_FILENO, &given) : ::stat(input.c_str(), &given)) != 0) return;
  for (const std::string& name : outputs) {
    if (name == "defects.csv") continue;  // only images give it, so a table of that name is safe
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
  require_apart(input, folder, table_files_and({"model.andon", "run.json", "report.html", "score.json"}));
}

void require_room_for_run(const OutputFolder& folder) {
  if (std::error_code ignored; exists(folder.path() / "fleet.json", ignored)) {
    throw Error(ErrorCode::bad_output, fmt::format("'{}' holds a fleet", folder.path().string()),
                "Choose another folder with --out");
  }
  for (const char* name : {"model.andon", "run.json", "report.html"}) require_own(folder.path() / name, is_own_output);
}

void aim_at(OutputFolder& folder, RunRequest& request) {
  for (const std::optional<std::string>& input :
       {std::optional(request.data), request.test, request.read.edges, request.pictures.bad, request.pictures.mask}) {
    if (input) require_apart_from_run(*input, folder);
  }
  require_room_for_run(folder);
  request.heat_maps = [&folder] { return CsvFiles(folder).heat_maps(); };
}

void commit_run(OutputFolder& folder, const Source& history, const Context& ctx) {
  std::vector<std::string> outdated = report::script_files();
  outdated.emplace_back("model.andon");
  const auto keep_other_model = [&] {
    if (!is_default_folder(folder.path()) || !holds_model_of_other_data(folder.path(), history)) return;
    keep_earlier_outputs(folder.path() / "run.json",
                         fmt::format("'{}' held a run on other data.", folder.path().string()), ctx);
  };
  commit_outputs(folder, outdated, keep_other_model, ctx);
}

void require_apart_from_scores(const std::string& input, const OutputFolder& folder) {
  require_apart(input, folder, table_files_and({"score.json", "report.html"}));
}

void commit_scores(const Model& model, const ScoreResult& result, OutputFolder& folder, const Context& ctx) {
  folder.write("score.json", score_json(model, result));
  // A run's report must not stay beside scores that it does not describe.
  const std::filesystem::path record = folder.path() / "run.json";
  if (!is_own_output(record)) return commit_outputs(folder, {}, {}, ctx);
  const auto keep_run = [&] {
    if (is_own_output(record))
      keep_earlier_outputs(record, fmt::format("'{}' held a run, whose model stays.", folder.path().string()), ctx);
  };
  commit_outputs(folder, {"run.json", "report.html"}, keep_run, ctx);
}

void save_run(const RunResult& result, OutputFolder& folder, const Context& ctx) {
  ctx.progress("Writing");
  // The model comes first, so that it is never missing. run.json comes last, so that it vouches for the others.
  if (const ModelPtr model = result.saved_model()) folder.write("model.andon", model->save());
  CsvFiles files(folder);
  result.of_task->write(result, files);
  folder.write("report.html", report_html(result));
  report::write_scripts(result, folder);
  folder.write("run.json", run_json(result));
  commit_run(folder, result.sources.front(), ctx);
}

}  // namespace andon
