// Any detector for tables, on the mean of each image's patches.
#pragma once

#include "methods/image/image_method.hpp"
#include "pipeline/plan.hpp"

namespace andon {

FittedDetector fit_pooled(const Plan& plan, const GoodPatches& good, const Context& ctx);

ImageDetectorPtr load_pooled(const Plan& plan, const Reader& in, std::size_t channels);

}  // namespace andon
