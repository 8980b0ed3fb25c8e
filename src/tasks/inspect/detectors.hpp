// The patch and composition detectors, fitted on the good images, and what they can settle without a model.
#pragma once

#include "methods/image/extractor.hpp"
#include "tasks/images/heat.hpp"
#include "tasks/images/teaching.hpp"
#include "tasks/inspect/loop.hpp"

namespace andon::inspection {

/// The paper's φ, an embedding of a whole image: by SigLIP if its weights are at hand, and else by DINOv2.
class Likeness {
 public:
  /// Without the weights of either, it warns and takes the filter bank.
  Likeness(const NeuralOptions& options, const Context& ctx);

  /// The embedding has a length of 1.
  std::vector<float> operator()(const Photo& photo, Exposure exposure) const;
  /// Gives a text's embedding among those of images. It is empty without SigLIP.
  std::vector<float> operator()(std::string_view text) const;
  const std::string& name() const { return name_; }

 private:
  std::string name_;
  std::unique_ptr<const TextImageEncoder> siglip_;
  std::optional<Extractor> patches_;
};

/// The paper's γ: the cosine from which two images are alike.
inline constexpr double kLeastLikeness = 0.9;

/// SigLIP gets the whole image, in whatever proportions, as it did in training.
std::vector<float> look_of(const Photo& photo, Exposure exposure, const TextImageEncoder& siglip);

/// Gives DINOv2, or with a warning the filter bank, if `load` fails for want of its weights.
const Method& features_at_hand(const std::function<void(const Method&)>& load, const Context& ctx);

/// Takes any images that stand out from `good`, and adds their ids to `left_out`.
ImageFit fit_usual_plans(GoodImages& good, double false_alarm_rate, const NeuralOptions& options,
                         std::vector<std::string>& left_out, const Context& ctx);

/// Fits the usual plans, and sets the limit for passing.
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
