// Any detector for tables, on the mean of each image's patches.
#pragma once

#include "engine/plan.hpp"
#include "methods/image/image_method.hpp"

namespace andon {

FittedDetector fit_pooled(const Plan& plan, const GoodPatches& good, const Context& ctx);

ImageDetectorPtr load_pooled(const Plan& plan, const Reader& in, std::size_t channels);

}  // namespace andon
