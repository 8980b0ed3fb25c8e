#pragma once

#include "line/promotion_test.hpp"

namespace andon::line {

/// Writes how each of the model's plans tells the asset's confirmed faults from its healthy rows, as one set of the
/// judge's experience in `folder`. It does nothing until there are both.
void record_outcomes(const StateStore& state_store, const std::string& asset, const DetectorModel& model,
                     const std::filesystem::path& folder, const Context& ctx);

}  // namespace andon::line
