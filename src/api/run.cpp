#include "api/run.hpp"

#include "api/given_plans.hpp"
#include "report/csv.hpp"
#include "report/earlier_outputs.hpp"
#include "report/save.hpp"
#include "report/score_page.hpp"

namespace andon::api {

RunRequest prepared(const Request& request, const Context& ctx) {
  RunRequest run = request.run;
  require_clear_model(request.models);
  require_suitable(run);
  if (request.plan.is_string()) {
    run.plans = plans_in_file(request.plan, run);
  } else if (!request.plan.is_null()) {
    run.plans = plans_in_text(compact(request.plan), run);
  }
  require_consistent(run);
  run = with_agents(std::move(run), request.agents, ctx);
  run.models = engage_models(request.models, run.neural.offline, ctx);
  return run;
}

RunResult run(RunRequest request, OutputFolder* folder, const Context& ctx) {
  if (folder != nullptr) aim_at(*folder, request);
  RunResult result = andon::run(request, ctx);
  if (result.read_as) request.read = *std::exchange(result.read_as, {});
  result.options = compact(recorded_fields(request));
  return result;
}

ModelPtr as_requested(ModelPtr model, const Request& request) {
  return request.false_alarm_rate ? model->at_rate(*request.false_alarm_rate) : std::move(model);
}

ScoreResult score_into(OutputFolder& folder, const Model& model, const RunRequest& request, const Context& ctx,
                       OutputSink* also) {
  require_apart_from_scores(request.data, folder);
  if (request.read.edges) require_apart_from_scores(*request.read.edges, folder);
  require_own(folder.path() / "report.html", is_own_output);
  ScorePage page(also);
  CsvFiles files(folder, &page);
  ScoreResult result = model.score(request.data, request.read, files, ctx);
  folder.write("report.html", page.html(model, result));
  commit_scores(model, result, folder, ctx);
  return result;
}

}  // namespace andon::api
