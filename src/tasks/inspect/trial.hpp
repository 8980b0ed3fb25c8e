// A vision model's trial, on drawn parts whose state is known. Its verdicts count only if it gets them all right.
#pragma once

#include "tasks/inspect/vision_model_client.hpp"

namespace andon::inspection {

/// Says how the model failed. It is empty if the model passed.
std::string failure_in_trial(VisionModelClient& vision_model, const Context& ctx);

}  // namespace andon::inspection
