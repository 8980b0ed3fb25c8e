#include <fmt/core.h>

#include <map>

#include "api/fleet/fleet.hpp"
#include "api/fleet/rounds.hpp"
#include "api/run.hpp"
#include "core/hash.hpp"
#include "data/groups.hpp"
#include "engine/detector_model.hpp"
#include "engine/model_file.hpp"
#include "report/csv.hpp"
#include "report/save.hpp"

namespace andon::fleet {
namespace {

/// Gives the assets the names that their models have. One that has no model, or no rows, is kept with a flaw.
void match_to_models(std::vector<Asset>& assets, const std::vector<AssetSummary>& fitted) {
  std::map<std::string, std::string> unmatched;
  for (const AssetSummary& standing : fitted) {
    if (standing.status != Status::broken) unmatched.emplace(group_key(standing.asset), standing.asset);
  }
  for (Asset& asset : assets) {
    if (auto model = unmatched.extract(group_key(asset.name))) {
      asset.name = std::move(model.mapped());
    } else if (asset.flaw.empty()) {
      asset.flaw = "The fleet has no model of it.";
    }
  }
  for (const auto& [folded, name] : unmatched) assets.push_back({.name = name, .flaw = "It has no rows in this data."});
}

void score_asset(const std::filesystem::path& models, const api::Request& request, const Asset& asset,
                 std::size_t index, const std::optional<std::string>& group_by, Rounds& rounds) {
  const std::string file = models / kAssetsFolder / folder_name(asset.name) / "model.andon";
  const std::string bytes = read_model_file(file);
  const ReadOptions options = asset.reading(request.run.read, group_by);
  const Json inputs{sha256(bytes), input_sha256(asset.data.path, options), request.run.false_alarm_rate.value_or(0),
                    options.encoding + options.date_order + options.decimal, request.run.expected_values};
  rounds.settle(index, inputs, [&](OutputFolder& folder, const Context& ctx) {
    const ModelPtr model = api::as_requested(parse_model(bytes, file, {}, ctx), request);
    Tally tally;
    CsvFiles files(folder, &tally);
    ExpectedValuesWish sink(request.run.expected_values, files);
    const ScoreResult scored = model->score(asset.data.path, options, sink, ctx);
    commit_scores(*model, scored, folder, ctx);
    return Json{{"standing", tally.summary(scored, model->inputs())}};
  });
}

}  // namespace

Result score(const std::filesystem::path& models, const api::Request& request, const Context& caller) {
  const std::filesystem::path out = request.out;
  const Result fitted = load_fitted(models);
  require_valid_rate(request.run.alarm_rate());
  if (request.run.read.edges) throw Error(ErrorCode::bad_usage, "A fleet has no graphs", "Leave out --edges");
  std::error_code ignored;
  Result result{.data = request.run.data, .task = fitted.task, .group_by = request.group_by};
  if (!result.group_by &&
      (request.run.read.store_of(request.run.data) || !std::filesystem::is_directory(request.run.data, ignored)))
    result.group_by = fitted.group_by;
  const Context ctx = recording_warnings(caller, result.warnings);
  OutputFolder folder(out);
  require_apart_from_fleet(request.run.data, folder);
  require_room_for_fleet(out, false);
  std::vector<Asset> assets = find_assets(request.run.data, result.group_by, request.run.read, out, ctx);
  match_to_models(assets, fitted.assets);

  Rounds rounds(assets, out, "Scoring the assets", ctx);
  rounds.side_by_side(assets.size(), [&](std::size_t i) {
    rounds.attempt(i, [&] { score_asset(models, request, assets[i], i, result.group_by, rounds); });
  });
  std::move(rounds).finish(request.run, result, folder);
  return result;
}

}  // namespace andon::fleet
