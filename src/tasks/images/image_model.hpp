#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/calibration.hpp"
#include "engine/learnt_feedback.hpp"
#include "engine/plan.hpp"
#include "tasks/images/limits.hpp"
#include "tasks/images/packed_patches.hpp"
#include "tasks/images/picture_check.hpp"

namespace andon {

/// One fitted plan.
struct ImageMember {
  Plan plan;
  std::shared_ptr<const Extractor> extractor;  // shared by plans with the same features
  ImageDetectorPtr detector;
  Calibration calibration;
  /// These two are the usual value of its map on held-out good images, and a peak that few of those pass.
  float usual_heat = 0;
  float heat_limit = 1;
  RawLimits raw_limits;
};

struct Inspection {
  float score = 0;         // calibrated
  std::string_view cause;  // the finding of the plan that `heat` comes from
  /// Covers the image. 0 is usual, and 1 is the most that good images are likely to show.
  Picture heat;
  std::vector<float> members;  // the calibrated scores that were joined
  Pattern pattern;             // how the first member's oddest patches differ from the rest; only from `inspect`
  bool matches = true;         // these two are as in PartScore
  bool differs = true;
  std::string_view trouble;  // with the picture itself; empty if there is none

  PartScore part() const { return {score, matches, differs}; }
};

/// An image's patches, from each of a model's extractors in the order of its members.
using PartPatches = std::vector<PatchGrid>;

inline constexpr const char* kUnvouchedDoubt =
    "No one named the images that Andon learnt from as good, so it would miss a defect that many of them share.";

/// It is immutable, so threads may share it.
struct ImageModel {
  Exposure exposure;
  PhotoFormat usual;  // of the good images
  std::vector<ImageMember> members;
  /// Each member looks for another kind of fault, so the highest counts. A model of the first release takes their mean.
  bool takes_highest = true;
  Calibration calibration;  // of the members' joint score
  double false_alarm_rate = 0;
  std::size_t good_images = 0;
  LearntFeedback lessons;  // only its faults: a dismissed image joins the good ones
  Focus focus;
  /// A model of the first release has neither of these, and so has one limit and takes every picture as sound.
  std::optional<PictureCheck> check;
  std::optional<KnownParts> known;
  /// These are of the first known bad parts, which score lowest. They are scored again whenever the detectors learn.
  std::vector<std::shared_ptr<const std::vector<PackedPatches>>> bad_patches;

  /// `drawn` is first drawn on the picture.
  PartPatches patches_of(const FocusedPhoto& photo, const Retouch& drawn = {}) const;
  std::vector<ImageScore> scores_of(const PartPatches& patches, const Context& ctx) const;
  Inspection inspect(const Photo& photo, const Context& ctx, const Retouch& drawn = {}) const;
  /// Gives what its light and sharpness show to be wrong with a picture, or an empty text.
  std::string_view trouble_with(const Photo& photo) const;
  PartLimits limits() const;
  PartVerdict verdict(const Inspection& seen) const;
  /// These two give the side of a square with as many pixels as the usual image or frame has, and as the closest plan
  /// sees.
  double side() const;
  double resolution() const;
  /// Gives a copy whose detectors also know this good image, as far as they can without a new fit.
  ImageModel taught(const Photo& photo, const Context& ctx) const;
  void score_bad_again(const Context& ctx);
  /// Says whether a known bad part now scores far lower than with the model `before`, and low enough to pass that.
  bool has_learnt_bad_part(const ImageModel& before) const;
  /// These two take one score per member. Without the photo, a framed part's size and place are unknown.
  Inspection conclude(std::span<const ImageScore> image_scores) const;
  Inspection conclude(std::span<const ImageScore> image_scores, const FocusedPhoto& photo) const;
  float joint_score(std::span<const ImageScore> image_scores) const;
  /// If not, it may have learnt defects as normal. Then none of its own images passes, and no verdict is clear.
  bool is_vouched_for() const { return !known || known->is_vouched_for; }
  /// Warns if the good images were too few to vouch for the false-alarm rate.
  void check_rate(const Context& ctx) const;
};

std::string serialise(const ImageModel& model);

/// This also loads the weights that the model names.
ImageModel image_model_in(const Reader& in, const NeuralOptions& options, const Context& ctx);

}  // namespace andon
