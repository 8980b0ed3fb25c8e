// In a plan for images, `features` come first. A detector for tables gets their mean over the image, after `prepare`.
#pragma once

#include "engine/plan.hpp"
#include "methods/image/image_method.hpp"

namespace andon {

/// Of a valid plan.
bool is_image_plan(const Plan& plan);

/// The detector's own, or what a detector for tables amounts to. The latter has no functions.
const ImageDetection& detection_of(const Plan& plan);

/// The resolution that the features have unless the budget says otherwise.
double usual_size(const Method& features, std::size_t width, std::size_t height);

/// Gives a valid plan. A detector that cannot learn turned copies ignores `turns`.
Plan image_plan(const Method& features, double size, const Method& detector, std::size_t turns);
/// Gives the number of angles at which each good image is learnt.
std::size_t usual_turns(std::size_t good_images, bool framed);

double feature_seconds(const Step& features, double images);
double image_plan_seconds(const Plan& plan, double good_images, double scored_images);

FittedDetector fit_detector(const Plan& plan, const GoodPatches& good, const Context& ctx);
ImageDetectorPtr load_detector(const Plan& plan, const Reader& in, std::size_t channels);

}  // namespace andon
