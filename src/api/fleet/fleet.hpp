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

}  // namespace andon::fleet
