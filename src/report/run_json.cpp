#include "report/run_json.hpp"

#include "agents/sop_json.hpp"
#include "core/version.hpp"
#include "methods/generated/script.hpp"
#include "report/json_parts.hpp"
#include "report/model_files.hpp"

namespace andon {
namespace {

using namespace report;

Json column_json(const ColumnProfile& column, Kind kind) {
  Json json{{"name", column.name},          {"unit", column.unit},
            {"type", name_of(column.type)}, {"grade", name_of(column.grade)},
            {"remarks", column.remarks},    {"gap_share", column.gap_share},
            {"distinct", column.distinct}};
  if (!column.meaning.empty()) json["meaning"] = column.meaning;
  if (column.type == ColumnType::category) return json;
  json.update({{"mean", column.mean},
               {"deviation", column.deviation},
               {"median", column.median},
               {"least", column.least},
               {"most", column.most},
               {"band", {column.band_low, column.band_high}}});
  if (kind != Kind::series) return json;
  json.update({{"autocorrelation", column.autocorrelation},
               {"period", column.period},
               {"wandering", column.wandering},
               {"stuck", column.stuck}});
  return json;
}

}  // namespace

Json report::profile_json(const Profile& profile, const Schema& schema) {
  const auto unused_json = [](const UnusedColumn& column) {
    return Json{{"name", column.name}, {"type", name_of(column.type)}, {"reason", column.reason}};
  };
  return {{"kind", name_of(profile.kind)},
          {"kind_reason", profile.kind_reason},
          {"task_type", profile.task_type},
          {"rows", profile.rows},
          {"time_column", schema.time ? Json(schema.time->name) : Json()},
          {"id_column", schema.id ? Json(*schema.id) : Json()},
          {"time_step", profile.time_step},
          {"gap_share", profile.gap_share},
          {"duplicate_share", profile.duplicate_share},
          {"scale_ratio", profile.scale_ratio},
          {"correlation", profile.correlation},
          {"autocorrelation", profile.autocorrelation},
          {"period", profile.period},
          {"traits", profile.traits},
          {"keywords", profile.keywords},
          {"figures", profile.figures},
          {"columns", list(profile.columns, [&](const auto& column) { return column_json(column, profile.kind); })},
          {"unused_columns", list(schema.unused, unused_json)}};
}

std::string report::dump(const Json& json) { return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n'; }

Json report::metrics_json(const std::optional<Metrics>& metrics) {
  if (!metrics) return {};
  Json json{{"healthy", metrics->healthy}, {"faulty", metrics->faulty}};
  for (const auto& [name, figure] : {std::pair{"auroc", metrics->auroc},
                                     {"auprc", metrics->auprc},
                                     {"false_alarm_rate", metrics->false_alarm_rate},
                                     {"recall", metrics->recall},
                                     {"precision", metrics->precision},
                                     {"f1", metrics->f1},
                                     {"f1_max", metrics->f1_max},
                                     {"f1_always_alarm", metrics->f1_always_alarm}}) {
    json[name] = figure ? Json(*figure) : Json();
  }
  return json;
}

Json report::source_json(const Source& source) {
  return {{"name", source.name}, {"format", source.format}, {"rows", source.rows}, {"sha256", source.sha256}};
}

Json report::shares_json(std::span<const Share> shares, const Schema& schema) {
  return list(shares, [&](const Share& share) {
    return Json{{"column", schema.columns[share.column].name}, {"share", share.share}};
  });
}

Json report::verdict_json(const Verdict& verdict, const Schema& schema, const std::string& words) {
  return {{"summary", words},
          {"found", verdict.found},
          {"clear", verdict.is_clear()},
          {"cases", verdict.calls},
          {"notices", verdict.notices},
          {"rows", verdict.rows},
          {"alarms", verdict.alarms},
          {"expected_alarms", verdict.expected_alarms},
          {"unjudged", verdict.unjudged},
          {"unwatched", list(verdict.unwatched, [&](std::size_t column) { return schema.columns[column].name; })},
          {"doubts", verdict.doubts},
          {"leading", shares_json(verdict.leading, schema)}};
}

Json report::settings_json(Kind kind, double false_alarm_rate, const Json& plans) {
  return {{"version", version()},
          {"kind", name_of(kind)},
          {"false_alarm_rate", false_alarm_rate},
          {"threshold", threshold_for(false_alarm_rate)},
          {"plan", plans}};
}

std::string run_json(const RunResult& result) {
  const ModelPtr model = result.of_task->model(result);
  const Schema& schema = model->inputs();
  const auto candidate_json = [](const Candidate& candidate) {
    return Json{{"plan", candidate.plan},
                {"utility", candidate.utility},
                {"uncertainty", candidate.uncertainty ? Json(*candidate.uncertainty) : Json()},
                {"estimated_seconds", candidate.estimated_seconds},
                {"chosen", candidate.chosen},
                {"why", candidate.why},
                {"by_model", candidate.by_model}};
  };
  const auto attempt_json = [](const Attempt& attempt) {
    Json json{{"plan", describe(attempt.plan)}, {"outcome", attempt.outcome}, {"detail", attempt.detail}};
    if (attempt.plan.detector.invention) json["script"] = attempt.plan.detector.invention->script;
    return json;
  };
  Json timings;
  Json agents = Json::object();
  for (const PhaseRecord& phase : result.phases) {
    timings[phase.phase] = phase.seconds;
    if (!phase.agent.empty()) agents[phase.phase] = {{"name", phase.agent}, {"from_memory", phase.from_memory}};
  }
  Json json = model->settings();
  json.update({{"task", result.task},
               {"seed", result.seed},
               {"options", result.options.empty() ? Json() : Json::parse(result.options)},
               {"inputs", list(result.sources, source_json)},
               {"verdict", verdict_json(result.verdict, schema, result.summary())},
               {"metrics", metrics_json(result.metrics)},
               {"warnings", result.warnings},
               {"profile", profile_json(result.profile, schema)},
               {"sop", result.sop ? Json(nlohmann::json(*result.sop)) : Json()},
               {"candidates", list(result.candidates, candidate_json)},
               {"attempts", list(result.attempts, attempt_json)},
               {"agents", agents},
               {"timings", timings},
               {"llm", llm_json(result)}});
  result.of_task->complete(result, json);
  return dump(json);
}

std::string score_json(const Model& model, const ScoreResult& result) {
  Json json = model.settings();
  json.update({{"inputs", list(result.sources, source_json)},
               {"verdict", verdict_json(result.verdict, model.inputs(), result.summary)},
               {"warnings", result.warnings}});
  return dump(json);
}

std::string methods_json(std::span<const Method> methods) {
  const auto param_json = [](const ParamSpec& param) {
    const auto number = [&](double value) {
      return param.whole ? Json(static_cast<std::int64_t>(value)) : Json(value);
    };
    return Json{{"name", param.name},
                {"type", param.whole ? "integer" : "number"},
                {"default", number(param.preset)},
                {"min", number(param.least)},
                {"max", number(param.most)},
                {"doc", param.doc}};
  };
  return dump(list(methods, [&](const Method& method) {
    Json kinds = Json::array();
    for (const Kind kind : kKinds) {
      if (method.suits(kind)) kinds.push_back(name_of(kind));
    }
    return Json{{"name", method.name}, {"aliases", method.aliases}, {"role", name_of(method.role)},
                {"kinds", kinds},      {"summary", method.summary}, {"params", list(method.params, param_json)}};
  }));
}

Json cell_json(const OutputColumn& column, std::size_t place) {
  using Type = OutputColumn::Type;
  const double value = column.values[place];
  if (std::isnan(value)) return nullptr;
  if (column.type == Type::text || column.type == Type::time) return column.text(place);
  return column.type == Type::number ? Json(value) : Json(static_cast<std::int64_t>(value));
}

Json line_json(const OutputTable& table, std::size_t place) {
  Json line = Json::object();
  if (table.row) line["id"] = table.names().text(place);
  for (const OutputColumn& column : table.columns) line[column.name] = cell_json(column, place);
  if (table.time) line["time"] = cell_json(*table.time, place);
  return line;
}

}  // namespace andon
