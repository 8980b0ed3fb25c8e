// Judges a set of images side by side. Only small records of them are kept.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "data/image_set.hpp"
#include "engine/scores.hpp"
#include "methods/neural/module.hpp"
#include "tasks/images/heat.hpp"
#include "tasks/images/image_model.hpp"
#include "tasks/images/photo_file.hpp"
#include "tasks/images/sign_off.hpp"

namespace andon {

struct PixelMetrics {
  std::size_t images = 0;
  std::size_t regions = 0;
  double auroc = 0;
  /// The mean share found of each defect, averaged over false-alarm rates up to 30% (Bergmann et al., 2021).
  double aupro = 0;
};

/// Counts pixels by their heat, in fine bins, so that memory does not grow with the images.
class PixelTally {
 public:
  PixelTally();

  /// `defects` covers the same pixels, or is empty for a good image. The order of calls does not matter.
  void add(const Picture& heat, const Regions& defects);
  /// Gives nothing unless there were both good and faulty pixels.
  std::optional<PixelMetrics> metrics() const;

 private:
  struct Bin {
    double good = 0;
    double faulty = 0;
    double regions = 0;  // each pixel counts as its share of its defect
  };

  std::vector<Bin> bins_;
  PixelMetrics counts_;
};

struct JudgedImage {
  Inspection seen{NAN};  // its heat is softened, as it is shown
  PartVerdict verdict = PartVerdict::needs_review;
  std::string fault;  // why it has no score; empty if it has one
  ImageFinding finding;

  bool alarm() const { return verdict != PartVerdict::normal; }
  /// Says whether the picture was sound, so that the verdict is of the part.
  bool is_of_part() const { return fault.empty() && seen.trouble.empty(); }
};

/// Runs, scoring and watches all judge an image with this. Any `known` scores stand in for those of the model's
/// members.
JudgedImage judge_image(const ImageModel& model, const PhotoFile& file, const Context& ctx,
                        const std::vector<ImageScore>* known = nullptr);

/// One of the highest scores.
struct WorstImage {
  std::size_t index = 0;
  Picture heat;
};

struct FolderFindings {
  ImageSet set;
  Source source;
  Scores scores;  // these five are file for file with `set`
  Matrix member_scores;
  std::vector<ImageFinding> findings;
  std::vector<PartVerdict> verdicts;
  std::vector<std::string> hashes;
  std::vector<std::size_t> troubled;  // the pictures that were not sound
  std::vector<WorstImage> worst;      // rejected parts first, then those for review, each by falling score
  Verdict verdict;
  std::optional<PixelMetrics> pixels;

  PartTally tally() const;
};

/// Gives the findings of one image, without a verdict on the batch.
FolderFindings findings_of(const JudgedImage& judged, std::string id);

/// `known` holds, by id, the held-out image scores of images that the model was fitted on.
FolderFindings inspect_folder(const ImageModel& model, ImageSet set,
                              const std::map<std::string, std::vector<ImageScore>>& known, const HeatMapSink& heat_maps,
                              const Context& ctx);

}  // namespace andon
