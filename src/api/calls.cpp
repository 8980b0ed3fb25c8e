#include "api/calls.hpp"

#include <algorithm>
#include <optional>

#include "api/run.hpp"
#include "core/parsing.hpp"
#include "report/run_json.hpp"
#include "report/save.hpp"
#include "report/score_page.hpp"

namespace andon::api {
namespace {

/// A call's fields as the values that the layers below take.
struct Job {
  explicit Job(Call call) : request(with_fields(default_request(), call.fields)) {
    ctx = {.seed = request.seed,
           .threads = static_cast<int>(request.threads),
           .on_warning = [this](const std::string& warning) { warnings.push_back(warning); },
           .cancelled = std::move(call.cancelled)};
    for (auto& [name, frame] : call.frames) add_frame(request.run.read, name, std::move(frame));
    request.run.scores_only = plain_frame(request.run.data, request.run.read) != nullptr;
    if (!call.fields.contains("shared")) return;
    const Json& shared = call.fields["shared"];
    request.run.shared = {shared.at("planned_on"), kind_named(text_at(shared, "/kind")).value(),
                          parse_plans(compact(shared))};
  }
  Job(const Job&) = delete;

  Request request;
  Context ctx;
  std::vector<std::string> warnings;
};

}  // namespace

std::string Outcome::json() const { return run ? run_json(*run) : score_json(*model, result); }

std::string Outcome::report() const {
  if (run) return report_html(*run);
  ScorePage page;
  for (const OutputTable& table : output.tables) page.write(table);
  return page.html(*model, result);
}

fleet::AssetSummary Outcome::asset_summary() const {
  fleet::Tally tally;
  for (const OutputTable& table : output.tables) tally.write(table);
  return tally.summary(result, (run ? run->of_task->model(*run) : model)->inputs());
}

Outcome run(Call call) {
  Job job(std::move(call));
  if (fleet::is_folder_of_assets(job.request.run)) {
    throw Error(ErrorCode::bad_usage, job.request.run.data + " is a folder of tables, and so a fleet",
                "Run it as one, or name one file");
  }
  RunRequest request = prepared(job.request, job.ctx);
  std::optional<OutputFolder> folder;
  if (!job.request.out.empty()) folder.emplace(job.request.out);
  const auto result = std::make_shared<const RunResult>(run(std::move(request), folder ? &*folder : nullptr, job.ctx));
  if (folder) save_run(*result, *folder, job.ctx);
  Outcome outcome{.result = {result->sources, result->verdict, result->summary(), std::move(job.warnings)},
                  .model = result->saved_model(),
                  .run = result};
  result->of_task->write(*result, outcome.output);
  return outcome;
}

Outcome score(ModelPtr model, Call call) {
  const Job job(std::move(call));
  const RunRequest& request = job.request.run;
  Outcome outcome{.model = as_requested(std::move(model), job.request)};
  if (job.request.out.empty()) {
    ExpectedValuesWish sink(request.expected_values, outcome.output);
    outcome.result = outcome.model->score(request.data, request.read, sink, job.ctx);
  } else {
    OutputFolder folder(job.request.out);
    outcome.result = score_into(folder, *outcome.model, request, job.ctx, &outcome.output);
  }
  return outcome;
}

std::vector<float> plain_scores(const Model& model, Call call) {
  const Job job(std::move(call));
  const Frame* frame = plain_frame(job.request.run.data, job.request.run.read);
  if (frame == nullptr) throw Error(ErrorCode::bad_usage, "The rows are not plain", "");
  return model.plain_scores(*frame, job.ctx);
}

ModelPtr load_model(std::string_view bytes, const std::string& name, Call call) {
  const Job job(std::move(call));
  return parse_model(bytes, name, job.request.run.neural, job.ctx);
}

fleet::Result run_fleet(Call call) {
  const Job job(std::move(call));
  return fleet::run(prepared(job.request, job.ctx), job.request.group_by, job.request.out, job.ctx);
}

fleet::Result score_fleet(const std::string& models, Call call) {
  const Job job(std::move(call));
  return fleet::score(models, job.request, job.ctx);
}

}  // namespace andon::api
