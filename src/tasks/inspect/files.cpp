#include "tasks/inspect/files.hpp"

#include <fmt/core.h>

#include "data/own_output.hpp"
#include "report/csv.hpp"
#include "report/json_parts.hpp"
#include "report/save.hpp"
#include "report/words.hpp"
#include "tasks/images/task.hpp"

namespace andon {
namespace {

using inspection::Decision;
using inspection::Outcome;
using inspection::Result;
using report::list;

constexpr const char* kAnswerLog = "answers.sqlite";

void write_tables(const Result& result, OutputSink& sink) {
  const auto decision = [&](std::size_t i) -> const Decision& { return result.records[i].decision; };
  OutputTable scores = image_table("scores", result.set.files);
  scores.add("score", OutputColumn::Type::number, [&](std::size_t i) { return decision(i).score; });
  scores.add("alarm", OutputColumn::Type::flag, [&](std::size_t i) { return decision(i).outcome != Outcome::normal; });
  scores.add_texts("cause", [&](std::size_t i) { return decision(i).cause; });
  scores.add_texts("verdict", [&](std::size_t i) { return name_of(decision(i).outcome); });
  scores.add_texts("reason", [&](std::size_t i) { return decision(i).reason; });
  sink.write(scores);
  for (std::size_t i = 0; i < scores.size; ++i) write_defects(result.set.files[i].id, decision(i).defects, sink);
}

Json image_json(const ImageFile& file, const inspection::Record& record) {
  const Decision& decision = record.decision;
  const auto step_json = [](const inspection::Step& step) {
    Json json{{"role", step.role}};
    json.update(step.said);
    return json;
  };
  return {{"id", file.id},
          {"verdict", name_of(decision.outcome)},
          {"decided_by", decision.by.empty() ? Json() : Json(decision.by)},
          {"score", decision.score},
          {"detector_score", record.detection ? Json(record.detection->score) : Json()},
          {"cause", decision.cause},
          {"reason", decision.reason},
          {"boxes",
           list(decision.defects,
                [](const Defect& found) { return Json{found.box.x, found.box.y, found.box.width, found.box.height}; })},
          {"steps", list(record.steps, step_json)}};
}

Json inspection_settings_json(const inspection::Settings& settings) {
  const auto name = [](inspection::Feature feature) {
    return inspection::kFeatureNames.at(static_cast<std::size_t>(feature));
  };
  return {{"top_k", settings.top_k},
          {"confirmations", settings.confirmations},
          {"max_calls", settings.most_calls},
          {"max_tools", settings.most_tools},
          {"without", list(settings.without, name)}};
}

Json calibration_json(const inspection::Knowledge& knowledge) {
  if (knowledge.memory.references.empty()) return {};
  Json json = memory_json(knowledge.memory);
  json.erase("format");
  for (Json& reference : json["references"]) reference.erase("look");
  json.update({{"note_enabled", knowledge.memory.note_enabled()},
               {"file", knowledge.calibration_file},
               {"reused", knowledge.calibration_reused}});
  return json;
}

std::string run_json(const Result& result, const inspection::Request& request, const Context& ctx) {
  Json json = detectors_json(result.detectors ? &*result.detectors : nullptr, request.false_alarm_rate);
  Json verdict{{"summary", summary(result)}};
  verdict.update(result.tally().json());
  Json metrics = report::metrics_json(result.metrics);
  if (result.verdict_auroc) metrics["verdict_auroc"] = *result.verdict_auroc;
  json.update({{"class", request.settings.part},
               {"task", request.settings.task},
               {"seed", ctx.seed},
               {"settings", inspection_settings_json(request.settings)},
               {"inputs", list(result.sources, report::source_json)},
               {"verdict", verdict},
               {"metrics", metrics},
               {"warnings", result.warnings},
               {"llm",
                {{"calls", result.usage.calls},
                 {"tokens", result.usage.tokens},
                 {"reused", result.usage.reused},
                 {"models", result.models}}},
               {"candidates",
                {{"file", result.knowledge.candidates_file},
                 {"anomalous", result.candidates.anomalous},
                 {"normal", result.candidates.normal}}},
               {"calibration", calibration_json(result.knowledge)}});
  for (const auto& [phase, seconds] : result.seconds) json["timings"][phase] = seconds;
  for (std::size_t i = 0; i < result.records.size(); ++i)
    json["images"].push_back(image_json(result.set.files[i], result.records[i]));
  return report::dump(json);
}

}  // namespace

std::string summary(const Result& result) {
  const auto settled = [](const inspection::Record& record) { return record.decision.by == "detectors"; };
  const PartTally tally = result.tally();
  std::string text = tally.counts_in_words() + ' ' + tally.risks_in_words(result.sole_judge());
  if (!result.set.unread_files.empty())
    text +=
        fmt::format(" Andon could not read {} of the input.", counted(result.set.unread_files.size(), "other file"));
  if (result.failed_trial) text += " The vision model failed its trial, and judged no part.";
  if (result.unaided) {
    return text +
           " Without good images or a vision model, Andon ranks the parts and passes none. Start with the highest "
           "scores, and give parts that you find good as --normal.";
  }
  const auto unsure = [](const inspection::Record& record) { return record.decision.cause == "unsure"; };
  if (result.models.is_null())
    return text + (!result.failed_trial && std::ranges::any_of(result.records, unsure)
                       ? " A vision model, given with --llm, can look at the unsure ones."
                       : "");
  if (const std::size_t count = std::ranges::count_if(result.records, settled); count > 0)
    text += fmt::format(" The detectors settled {}.", report::grouped(count));
  text += fmt::format(" It took {} and {}", counted(result.usage.calls, "model call"),
                      counted(result.usage.tokens, "token"));
  return text +
         (result.usage.reused > 0 ? fmt::format(", and reused {}.", counted(result.usage.reused, "answer")) : ".");
}

Result inspect_into(OutputFolder& folder, inspection::Request request, const Context& ctx) {
  for (const std::string& input :
       {request.rules, request.candidates, request.pictures.bad.value_or(""), request.pictures.mask.value_or("")})
    require_apart_from_run(input, folder);
  require_room_for_run(folder);
  CsvFiles files(folder);
  if (request.needs_detectors() || request.is_unaided()) request.heat_maps = files.heat_maps();
  if (request.endpoints) request.views = folder.open_folder(kViewFolder, kHeatMapMark);
  request.answer_log = folder.path() / kAnswerLog;
  Result result = inspect(request, ctx);

  ctx.progress("Writing");
  if (result.detectors) folder.write("model.andon", serialise(*result.detectors));
  write_tables(result, files);
  folder.write("report.html", report_html(result, request.settings));
  folder.write("run.json", run_json(result, request, ctx));
  commit_run(folder, result.sources.front(), ctx);
  return result;
}

}  // namespace andon
