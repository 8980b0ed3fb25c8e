// One model for each of many assets. See docs/fleets.md.
#pragma once

#include <algorithm>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "agents/request.hpp"
#include "api/fleet/asset_summary.hpp"
#include "api/options.hpp"
#include "report/output_folder.hpp"

namespace andon::fleet {

/// The plans of all assets that have one set of columns.
struct FamilyPlans {
  std::string planned_on;
  std::size_t assets = 0;
  std::vector<Plan> plans;
};

struct Result {
  std::string data;
  std::string task;
  std::optional<std::string> group_by;
  bool fitted = false;               // else scored with saved models
  bool has_folders = true;           // for each asset, beside the report
  std::vector<AssetSummary> assets;  // most in need first
  std::vector<FamilyPlans> plans;
  std::size_t resumed = 0;  // assets whose results were there already
  std::vector<std::string> warnings;

  std::size_t count(Status status) const { return std::ranges::count(assets, status, &AssetSummary::status); }
  /// Only such a fleet is green, and exits with 0 under --fail-on-alarm.
  bool is_clear() const {
    return std::ranges::all_of(assets, [](const AssetSummary& own) { return own.status > Status::check; });
  }
};

/// Says whether the request's data is a folder of tables.
bool is_folder_of_assets(const RunRequest& request);

/// Writes each asset's results under `out` as it is done, and the fleet's at the end. An asset that fails is listed as
/// broken, and only if all do is that thrown.
Result run(const RunRequest& request, const std::optional<std::string>& group_by, const std::filesystem::path& out,
           const Context& caller);

/// Scores each asset with its model, in the same way. `models` is the `out` of a run, and a table is by default grouped
/// as that run's was.
Result score(const std::filesystem::path& models, const api::Request& request, const Context& caller);

// A fleet's own files: report.html, fleet.csv and fleet.json.

/// Gives the asset's folder within the fleet's. A broken asset has none.
std::string folder_of(const AssetSummary& standing);

/// Refuses an input that `save` would write over.
void require_apart_from_fleet(const std::string& input, const OutputFolder& folder);

/// Refuses a folder that holds a single run, or a fleet's models unless these are to be `fitted` again, or the
/// user's own file under the name of a fleet's.
void require_room_for_fleet(const std::filesystem::path& folder, bool fitted);

/// Gives the sentences that head the report.
std::string summary(const Result& result);
std::string fleet_json(const Result& result);
std::string fleet_page(const Result& result);

void save(const Result& result, OutputFolder& folder);

/// Parses fleet.json, or JSON with as much of it, and ranks the assets. Throws std::exception.
Result parse_fleet(std::string_view text);

/// Gives the run that was saved there. Throws ErrorCode::bad_model.
Result load_fitted(const std::filesystem::path& folder);

}  // namespace andon::fleet
