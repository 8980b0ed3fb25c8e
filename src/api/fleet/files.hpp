// A fleet's own files: report.html, fleet.csv and fleet.json.
#pragma once

#include "api/fleet/fleet.hpp"
#include "report/output_folder.hpp"

namespace andon::fleet {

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
