// The patch and composition detectors, fitted on the good images, and what they can settle without a model.
#pragma once

#include "tasks/images/good_images.hpp"
#include "tasks/images/heat.hpp"
#include "tasks/images/image_model.hpp"
#include "tasks/inspect/loop.hpp"

namespace andon::inspection {

ImageModel fit_detectors(const GoodImages& good, double false_alarm_rate, const NeuralOptions& options,
                         const Context& ctx);

struct Detection {
  float score = 0;
  ImageFinding finding;  // has the hottest spots whatever the score
  Picture heat;          // as the model gave it
  std::optional<ImageFile> nearest_good;
};

/// Returns needs_review for a score that settles nothing.
Outcome cascade(double score, const ImageModel& model);

/// Gives the detectors' finding, in a sentence.
std::string reason_for(const Detection& detection, Outcome outcome, double threshold);

}  // namespace andon::inspection
