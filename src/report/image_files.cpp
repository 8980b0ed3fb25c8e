#include "report/image_files.hpp"

#include <fmt/core.h>

#include "agents/image_run.hpp"
#include "report/csv.hpp"
#include "report/image_words.hpp"
#include "report/json_parts.hpp"

namespace andon {

using namespace report;

Json report::detectors_json(const ImageModel* model, double false_alarm_rate) {
  const std::span<const ImageMember> members = model != nullptr ? model->members : std::span<const ImageMember>();
  Json json = settings_json(Kind::image, false_alarm_rate,
                            list(members, [](const ImageMember& member) { return Json(member.plan); }));
  json["weights"] = Json::object();
  for (const ImageMember& member : members) {
    if (!member.extractor->sha256().empty()) json["weights"][member.plan.features.method] = member.extractor->sha256();
  }
  return json;
}

void write_defects(std::ostream& out, const std::string& id, std::span<const Defect> defects) {
  for (const auto& [box, heat] : defects) {
    out << fmt::format("{},{},{},{},{},{}\n", csv_field(id), box.x, box.y, box.width, box.height,
                       std::isnan(heat) ? "" : fmt::format("{:.3f}", heat));
  }
}

HeatMapSink heat_maps_into(OutputFolder& folder) { return folder.open_folder(kHeatMapFolder, kHeatMapMark); }

void write_findings(const FolderFindings& found, OutputFolder& folder) {
  std::ostream& scores = folder.open("scores.csv");
  std::ostream& defects = folder.open("defects.csv");
  const ScoresCsv header(scores, Kind::image);
  defects << kDefectsHeader;
  for (std::size_t i = 0; i < found.findings.size(); ++i) {
    const std::string id = csv_field(found.set.files[i].id);
    std::string score;
    if (found.scores.judged(i)) append_number(score, found.scores.score[i], 7);
    scores << fmt::format("{},{},{},{}\n", id, score, found.scores.alarm[i], csv_field(found.findings[i].cause));
    write_defects(defects, found.set.files[i].id, found.findings[i].defects);
  }
}

std::string run_json(const RunResult& result, const ImageResult& images) {
  Json json = detectors_json(&images.model, images.model.false_alarm_rate);
  json.update(record_json(result, {}, verdict_json(result.verdict, {}, summary(images.scored))));
  const ImageProfile& profile = result.profile.images;
  json["profile"]["images"] = {{"width", profile.width},
                               {"height", profile.height},
                               {"bits", profile.bits},
                               {"colour", profile.colour},
                               {"mixed_sizes", profile.mixed_sizes}};
  if (const std::optional<PixelMetrics>& pixels = images.scored.pixels) {
    json["metrics"].update({{"pixel_auroc", pixels->auroc}, {"aupro", pixels->aupro}});
  }
  return dump(json);
}

void score_with(const ImageModel& model, const Scoring& scoring) {
  const auto& [path, options, sink, result, ctx] = scoring;
  require_no_columns(options);
  const std::optional<MvtecFolders> layout = mvtec_layout(path);
  ImageSet set = list_images(layout ? layout->test.value_or(path) : path, ctx);
  for (ImageFile& file : set.files) file.masks.clear();
  model.check_rate(ctx);

  const FolderFindings found = inspect_folder(model, std::move(set), {}, sink.heat_maps(), ctx);
  sink.findings(found);
  result.sources = {found.source};
  result.verdict = found.verdict;
  result.summary = summary(found);
  Json json = detectors_json(&model, model.false_alarm_rate);
  json.update(record_json(result, verdict_json(result.verdict, {}, result.summary)));
  result.json = dump(json);
}

}  // namespace andon
