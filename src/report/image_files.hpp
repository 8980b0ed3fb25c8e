// The files of a run on images, and of scoring them. See docs/images.md.
#pragma once

#include "agents/image_result.hpp"
#include "agents/result.hpp"
#include "report/output_folder.hpp"
#include "report/score_file.hpp"

namespace andon {

inline constexpr std::string_view kDefectsHeader = "id,x,y,width,height,heat\n";
inline constexpr const char* kHeatMapFolder = "heatmaps";
inline constexpr const char* kViewFolder = "views";

HeatMapSink heat_maps_into(OutputFolder& folder);

void write_defects(std::ostream& out, const std::string& id, std::span<const Defect> defects);

/// scores.csv and defects.csv.
void write_findings(const FolderFindings& found, OutputFolder& folder);

std::string run_json(const RunResult& result, const ImageResult& images);

void score_with(const ImageModel& model, const Scoring& scoring);

}  // namespace andon
