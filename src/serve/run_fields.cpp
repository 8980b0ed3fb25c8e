#include "serve/run_fields.hpp"

#include <algorithm>
#include <numeric>

#include "agents/healthy_range.hpp"
#include "agents/measure.hpp"
#include "api/fleet/fleet.hpp"
#include "data/time.hpp"
#include "engine/trainer.hpp"
#include "report/json_parts.hpp"
#include "tasks/detect/machine.hpp"
#include "tasks/task.hpp"

namespace andon::serve {
namespace {

constexpr std::size_t kRepliedAssets = 50;
constexpr std::size_t kPreviewColumns = 6;
constexpr std::size_t kPreviewBuckets = 600;

Json profile_table(const RunRequest& request, bool preview, const Context& ctx) {
  ReadOptions options = request.read;
  options.edges.reset();
  options.named_columns_required = !request.test;
  const Dataset data = read_table(request.data, options, ctx);
  const Table& table = data.table;
  std::vector<std::size_t> rows(table.rows());
  std::iota(rows.begin(), rows.end(), 0);
  Profile profile = infer_kind(table, rows, request.kind);
  profile.rows = table.rows();
  measure_columns(profile, table.select(fitting_rows(table, rows, profile.kind, request.data, ctx)), ctx);
  Json json = report::profile_json(profile, table.schema);
  json["format"] = data.source.format;
  if (preview) json["preview"] = preview_of(table);
  if (profile.kind == Kind::series) {
    const Roles roles = roles_for(
        request, table, request.healthy || request.exclude ? healthy_rows(request, table, ctx) : rows, {}, ctx);
    json["machine"] = roles_json(roles, table.schema);
  }
  return json;
}

}  // namespace

Json preview_of(const Table& table) {
  const std::size_t buckets = std::min(kPreviewBuckets, table.rows());
  const auto start = [&](std::size_t bucket) { return bucket * table.rows() / buckets; };
  const auto label = [&](std::size_t row) {
    return table.times.empty() ? std::to_string(table.row_numbers[row])
                               : format_time(table.times[row], table.schema.time->clock) +
                                     (table.schema.time->offsets.empty() ? "" : "Z");
  };
  Json preview{{"from", Json::array()}, {"to", Json::array()}, {"columns", Json::array()}};
  for (std::size_t b = 0; b < buckets; ++b) {
    preview["from"].push_back(label(start(b)));
    preview["to"].push_back(label(start(b + 1) - 1));
  }
  for (std::size_t j = 0; j < table.values.size() && preview["columns"].size() < kPreviewColumns; ++j) {
    const ColumnSpec& spec = table.schema.columns[j];
    if (spec.type != ColumnType::number || spec.low == spec.high) continue;
    std::vector<double> low(buckets, NAN);
    std::vector<double> high(buckets, NAN);
    for (std::size_t b = 0; b < buckets; ++b) {
      for (std::size_t row = start(b); row < start(b + 1); ++row) {
        low[b] = std::fmin(low[b], table.values[j][row]);
        high[b] = std::fmax(high[b], table.values[j][row]);
      }
    }
    preview["columns"].push_back({{"name", spec.name}, {"unit", spec.unit}, {"low", low}, {"high", high}});
  }
  return preview;
}

Json profile_data(const RunRequest& request, bool preview, const Context& ctx) {
  std::vector<std::string> warnings;
  const Context recording = recording_warnings(ctx, warnings);
  const auto describe = task_for(request).describe;
  Json json = describe != nullptr ? describe(request, recording) : profile_table(request, preview, recording);
  json["warnings"] = warnings;
  return json;
}

line::CaseQuery case_query(const Json& fields) {
  return {.asset = fields.value("asset", ""),
          .status = fields.value("status", ""),
          .only_needy = fields.value("attention", false),
          .most = fields.value("limit", 100U),
          .skipped = fields.value("offset", 0U)};
}

Json outcome_json(const ScoreResult& result) {
  return {{"summary", result.summary},       {"found", result.verdict.found}, {"clear", result.verdict.is_clear()},
          {"alarms", result.verdict.alarms}, {"scored", result.verdict.rows}, {"warnings", result.warnings}};
}

Json outcome_json(const RunResult& result) {
  Json json{{"kind", name_of(result.profile.kind)}};
  json.update(outcome_json(ScoreResult{{}, result.verdict, result.summary(), result.warnings}));
  json["metrics"] = report::metrics_json(result.metrics);
  return json;
}

Json outcome_json(const fleet::Result& result) {
  Json assets = Json::array();
  for (const fleet::AssetSummary& own : std::span(result.assets).first(std::min(result.assets.size(), kRepliedAssets)))
    assets.push_back(
        {{"asset", own.asset}, {"status", name_of(own.status)}, {"summary", own.summary}, {"folder", folder_of(own)}});
  return {{"summary", summary(result)},
          {"found", result.count(fleet::Status::ongoing) + result.count(fleet::Status::found) > 0},
          {"clear", result.is_clear()},
          {"assets", assets},
          {"warnings", result.warnings}};
}

}  // namespace andon::serve
