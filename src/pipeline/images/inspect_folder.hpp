// Judges a set of images side by side. Only small records of them are kept.
#pragma once

#include <map>
#include <optional>

#include "data/image_set.hpp"
#include "pipeline/images/heat.hpp"
#include "pipeline/images/image_model.hpp"
#include "pipeline/images/pixel_metrics.hpp"
#include "pipeline/scores.hpp"

namespace andon {

/// One of the highest scores.
struct WorstImage {
  std::size_t index = 0;
  Picture heat;
};

struct FolderFindings {
  ImageSet set;
  Source source;
  Scores scores;  // these three are file for file with `set`
  Matrix member_scores;
  std::vector<ImageFinding> findings;
  std::vector<WorstImage> worst;  // highest first
  Verdict verdict;
  std::optional<PixelMetrics> pixels;
};

/// `known` holds, by id, the held-out sightings of images that the model was fitted on.
FolderFindings inspect_folder(const ImageModel& model, ImageSet set,
                              const std::map<std::string, std::vector<Sighting>>& known, const HeatMapSink& heat_maps,
                              const Context& ctx);

}  // namespace andon
