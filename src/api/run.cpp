#include "api/run.hpp"

#include "core/file.hpp"
#include "report/csv.hpp"
#include "report/earlier_outputs.hpp"
#include "report/save.hpp"
#include "report/score_page.hpp"

namespace andon::api {
namespace {

std::vector<Plan> plans_in_file(const std::string& path, const Task& task) {
  constexpr std::size_t kMostPlanBytes = std::size_t{64} << 20U;  // a whole run.json may be given
  const std::string text = read_file(path, kMostPlanBytes, ErrorCode::bad_plan);
  try {
    return task.plans_in(text);
  } catch (const Error& error) {
    throw error.in(path);
  }
}

}  // namespace

RunRequest prepared(const Request& request, const Context& ctx) {
  RunRequest run = request.run;
  const Task& task = task_for(run);
  require_clear_model(request.models);
  if (request.plan.is_string()) {
    run.plans = plans_in_file(request.plan, task);
  } else if (!request.plan.is_null()) {
    run.plans = task.plans_in(compact(request.plan));
  }
  require_suitable(run, task);
  run = with_agents(std::move(run), task, request.agents, ctx);
  run.models = engage_models(request.models, run.neural.offline, ctx);
  return run;
}

RunResult run(RunRequest request, OutputFolder* folder, const Context& ctx) {
  if (folder != nullptr) aim_at(*folder, request);
  RunResult result = andon::run(request, ctx);
  request.read = std::exchange(result.read, {});
  result.options = request.shown(compact(recorded_fields(request)));
  for (Source& source : result.sources) source.name = request.shown(source.name);
  for (std::string& warning : result.warnings) warning = request.shown(warning);
  return result;
}

ModelPtr load_requested(const std::string& path, const Request& request, const Context& ctx) {
  if (request.group_by)
    throw Error(ErrorCode::bad_usage, "--group-by needs a model for each asset",
                "Give the folder of a fleet's run as MODEL");
  return as_requested(load_model(path, request.run.neural, ctx), request);
}

ModelPtr as_requested(ModelPtr model, const Request& request) {
  return request.run.false_alarm_rate ? model->at_rate(*request.run.false_alarm_rate) : std::move(model);
}

ScoreResult score_into(OutputFolder& folder, const Model& model, const RunRequest& request, const Context& ctx,
                       OutputSink* also) {
  require_apart_from_scores(request.data, folder);
  if (request.read.edges) require_apart_from_scores(*request.read.edges, folder);
  require_own(folder.path() / "report.html", is_own_output);
  ScorePage page(also);
  CsvFiles files(folder, &page);
  ExpectedValuesWish sink(request.expected_values, files);
  ScoreResult result = model.score(request.data, request.read, sink, ctx);
  folder.write("report.html", page.html(model, result));
  commit_scores(model, result, folder, ctx);
  return result;
}

}  // namespace andon::api
