#include "api/calls.hpp"

#include <algorithm>
#include <optional>

#include "agents/agent_options.hpp"
#include "agents/fields.hpp"
#include "agents/given_plans.hpp"
#include "api/result_frames.hpp"
#include "core/environment.hpp"
#include "core/parsing.hpp"
#include "report/result_files.hpp"
#include "report/run_json.hpp"
#include "report/save.hpp"
#include "report/score_file.hpp"
#include "report/verdict.hpp"

namespace andon::api {
namespace {

constexpr int kMostThreads = 1024;

/// A call's fields as the values that the layers below take.
class Job {
 public:
  explicit Job(Call call) : request(with_fields({}, call.fields)), fields_(std::move(call.fields)) {
    const auto threads = fields_.value("threads", std::int64_t{0});
    if (threads < 0 || threads > kMostThreads)
      throw Error(ErrorCode::bad_usage, "--threads is out of range", "Give 1 to " + std::to_string(kMostThreads));
    ctx = {.seed = fields_.value("seed", std::uint64_t{0}),
           .threads = static_cast<int>(threads),
           .on_warning = [this](const std::string& warning) { warnings.push_back(warning); },
           .cancelled = std::move(call.cancelled)};
    request.data = text("data").value_or("");
    request.test = text("test");
    request.read.edges = text("edges");
    for (auto& [name, frame] : call.frames) add_frame(request.read, name, std::move(frame));
    request.neural = {text("weights"), fields_.value("offline", false), text("device").value_or("cpu")};
    if (const std::string folder = environment("ANDON_WEIGHTS"); !request.neural.weights && !folder.empty())
      request.neural.weights = folder;
  }
  Job(const Job&) = delete;

  std::optional<std::string> text(const char* name) const {
    return fields_.contains(name) ? std::optional<std::string>(fields_[name]) : std::nullopt;
  }
  std::optional<double> rate() const {
    return fields_.contains("false_alarm_rate") ? std::optional(request.false_alarm_rate) : std::nullopt;
  }

  /// Adds the plans and the agents, which scoring does without.
  void staff() {
    if (const auto json = text("plan")) request.plans = plans_in_text(*json, request);
    if (const auto file = text("plan_file")) request.plans = plans_in_file(*file, request);
    if (const auto json = text("shared")) {
      const Json shared = parse_json(*json);
      request.shared = {shared.at("planned_on"), kind_named(text_at(shared, "/kind")).value(), parse_plans(*json)};
    }
    require_consistent(request);
    request = with_agents(
        std::move(request),
        {text("judge").value_or(""), fields_.value("no_sop", false), fields_.value("no_memory", false)}, ctx);
    const ModelOptions models{.name = text("llm").value_or(""),
                              .url = text("llm_url").value_or(""),
                              .model = text("llm_model").value_or(""),
                              .config = text("llm_config").value_or(""),
                              .references = text("references").value_or("")};
    if (models.url.empty() != models.model.empty() || (!models.name.empty() && !models.url.empty()))
      throw Error(ErrorCode::bad_usage, "The language model is unclear", "Give --llm, or --llm-url with --llm-model");
    request.models = engage_models(models, request.neural.offline, ctx);
  }

  RunRequest request;
  Context ctx;
  std::vector<std::string> warnings;

 private:
  Json fields_;
};

}  // namespace

std::string Outcome::json() const { return run ? run_json(*run) : score_json; }

Outcome run(Call call) {
  Job job(std::move(call));
  if (fleet::is_folder_of_assets(job.request)) {
    throw Error(ErrorCode::bad_usage, job.request.data + " is a folder of tables, and so a fleet",
                "Run it as one, or name one file");
  }
  job.staff();
  std::optional<OutputFolder> folder;
  if (const auto out = job.text("out")) aim_at(folder.emplace(*out), job.request);
  const auto result = std::make_shared<const RunResult>(andon::run(job.request, job.ctx));
  if (folder) save_run(*result, *folder, job.ctx);

  ResultFrames kept;
  pour(*result, kept);
  std::optional<AnyModel> model = model_of(*result);
  return {std::move(kept.frames),
          result->verdict.found,
          result->verdict.is_clear(),
          summary(*result),
          std::move(job.warnings),
          model ? std::make_shared<const AnyModel>(std::move(*model)) : nullptr,
          result,
          "",
          fleet::standing_of(*result)};
}

Outcome score(const AnyModel& model, Call call) {
  Job job(std::move(call));
  std::optional<AnyModel> at_other_rate;
  if (job.rate()) set_false_alarm_rate(at_other_rate.emplace(model), *job.rate());
  std::optional<OutputFolder> folder;
  std::optional<ResultFiles> files;
  if (const auto out = job.text("out")) {
    files.emplace(folder.emplace(*out));
    require_apart_from_scores(job.request.data, job.request.read, *folder);
  }
  ResultFrames kept(files ? &*files : nullptr);
  fleet::Tally tally(&kept);
  ScoreResult result =
      score_into(tally, at_other_rate ? *at_other_rate : model, job.request.data, job.request.read, job.ctx);
  if (folder) commit_scores(result, *folder, job.ctx);
  fleet::AssetSummary standing = tally.standing(result.verdict, result.summary, result.warnings.size());
  return {.frames = std::move(kept.frames),
          .found = result.verdict.found,
          .clear = result.verdict.is_clear(),
          .summary = std::move(result.summary),
          .warnings = std::move(result.warnings),
          .score_json = std::move(result.json),
          .standing = std::move(standing)};
}

std::vector<float> plain_scores(const AnyModel& model, Call call) {
  const Job job(std::move(call));
  const Model* detector = std::get_if<Model>(&model);
  const Frame* frame = plain_frame(job.request.data, job.request.read);
  if (detector == nullptr || frame == nullptr)
    throw Error(ErrorCode::bad_usage, "The model does not score plain rows", "");
  std::vector<float> scores;
  scores.reserve(frame->rows());
  ModelState state = detector->start();
  while (scores.size() < frame->rows()) {
    const Table rows = read_plain(*frame, detector->schema, scores.size(),
                                  std::min(scores.size() + detector->batch_rows(), frame->rows()));
    const ScoredRows scored_rows = detector->score(rows, 0, rows.rows(), state, job.ctx);
    scores.insert(scores.end(), scored_rows.scores.score.begin(), scored_rows.scores.score.end());
  }
  return scores;
}

AnyModel load_model(std::string_view bytes, const std::string& name, Call call) {
  const Job job(std::move(call));
  return parse_any_model(bytes, name, job.request.neural, job.ctx);
}

fleet::Result run_fleet(Call call) {
  Job job(std::move(call));
  job.staff();
  return fleet::run(job.request, job.text("group_by"), job.text("out").value_or(""), job.ctx);
}

fleet::Result score_fleet(const std::string& models, Call call) {
  const Job job(std::move(call));
  return fleet::score({models, job.request.data, job.text("group_by"), job.request.read, job.rate()},
                      job.text("out").value_or(""), job.ctx);
}

}  // namespace andon::api
