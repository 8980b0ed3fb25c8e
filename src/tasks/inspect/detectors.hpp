// The patch and composition detectors, fitted on the good images, and what they can settle without a model.
#pragma once

#include "methods/image/extractor.hpp"
#include "tasks/images/heat.hpp"
#include "tasks/images/teaching.hpp"
#include "tasks/inspect/loop.hpp"

namespace andon::inspection {

/// The paper's φ, an embedding of a whole image: by CLIP if its weights are at hand, and else by DINOv2.
class Likeness {
 public:
  /// Without the weights of either, it warns and takes the filter bank.
  Likeness(const NeuralOptions& options, const Context& ctx);

  /// The embedding has a length of 1.
  std::vector<float> operator()(const Photo& photo, Exposure exposure) const;
  const std::string& name() const { return name_; }
  /// Gives the paper's γ: the cosine from which two images are alike.
  double threshold() const;

 private:
  std::string name_;
  std::unique_ptr<const ImageEncoder> clip_;
  std::optional<Extractor> patches_;
};

/// Gives DINOv2, or with a warning the filter bank, if `load` fails for want of its weights.
const Method& features_at_hand(const std::function<void(const Method&)>& load, const Context& ctx);

/// Takes any images that stand out from `good`.
ImageModel fit_detectors(GoodImages& good, const BadImages& bad, double false_alarm_rate, const NeuralOptions& options,
                         const Context& ctx);

struct Detection {
  float score = 0;
  ImageFinding finding;  // has the hottest spots whatever the score
  Picture heat;          // as the model gave it
  Outcome outcome = Outcome::needs_review;
  std::optional<ImageFile> nearest_good;
};

/// Gives the detectors' finding, in a sentence.
std::string reason_for(const Detection& detection, Outcome outcome, double threshold);

}  // namespace andon::inspection
