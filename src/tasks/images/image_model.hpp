#pragma once

#include <string>
#include <vector>

#include "engine/calibration.hpp"
#include "engine/learnt_feedback.hpp"
#include "engine/plan.hpp"
#include "methods/image/extractor.hpp"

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
};

struct Inspection {
  float score = 0;         // calibrated
  std::string_view cause;  // the finding of the plan that `heat` comes from
  /// Covers the image. 0 is usual, and 1 is the most that good images are likely to show.
  Picture heat;
  std::vector<float> members;  // the calibrated scores that were averaged
  Pattern pattern;             // how the first member's oddest patches differ from the rest; only from `inspect`
};

/// It is immutable, so threads may share it.
struct ImageModel {
  Exposure exposure;
  PhotoFormat usual;  // of the good images
  std::vector<ImageMember> members;
  Calibration calibration;  // of the members' mean score
  double false_alarm_rate = 0;
  std::size_t good_images = 0;
  LearntFeedback lessons;  // only its faults: a dismissed image joins the good ones

  Inspection inspect(const Photo& photo, const Context& ctx) const;
  /// Gives a copy whose detectors also know this good image, as far as they can without a new fit.
  ImageModel taught(const Photo& photo, const Context& ctx) const;
  /// Takes one score per member.
  Inspection conclude(std::span<const ImageScore> image_scores) const;
  float mean_score(std::span<const ImageScore> image_scores) const;
  /// Warns if the good images were too few to vouch for the false-alarm rate.
  void check_rate(const Context& ctx) const;
};

std::string serialise(const ImageModel& model);

/// This also loads the weights that the model names.
ImageModel image_model_in(const Reader& in, const NeuralOptions& options, const Context& ctx);

}  // namespace andon
