// What `run` and `inspect` both do around the fitting of their plans, to get a model whose passes can be trusted.
#pragma once

#include "tasks/images/image_trainer.hpp"

namespace andon {

struct BadImages {
  std::vector<ImageFile> files;  // readable, sound and different
  std::set<std::string> hashes;
  std::optional<Source> source;  // nothing if none were given
  double escape_rate = kUsualEscapeRate;
};

/// Reads the images of --bad. `offered` are all that were given as good. Throws ErrorCode::bad_data if an image is
/// among both, or if none can be used.
BadImages survey_bad(const PictureOptions& options, const ImageSet& offered, const GoodImages& good,
                     const Context& ctx);

/// Fits, takes the images that stand out from `good`, and then fits again. Their ids go into `left_out`.
ImageFit fit_without_odd(GoodImages& good, const std::function<ImageFit()>& fit, std::vector<std::string>& left_out,
                         const Context& ctx);
void warn_of_left_out(const GoodImages& good, std::span<const std::string> left_out, const Context& ctx);

/// Scores planted defects and the known bad parts, which then set the limit for passing.
void score_known_parts(ImageModel& model, const GoodImages& good, const BadImages& bad, const Context& ctx);

/// Fits the model's plans on other good images. It keeps the exposure, the focus and the known bad parts, but no
/// lessons.
ImageModel fitted_again(const ImageModel& before, const ImageSet& images, const NeuralOptions& options,
                        const Context& ctx);

/// Takes the labels from scored images that the model was taught with, and warns of them. `hashes` are of `scored`.
void unlabel_taught(ImageSet& scored, std::span<const std::string> hashes, const std::set<std::string>& taught,
                    std::string_view sort, const Context& ctx);

}  // namespace andon
