// A network that continues a window of rows, as a detector and as a forecaster.
#pragma once

#include "methods/deep/training.hpp"
#include "methods/forecast/forecaster.hpp"

namespace andon::methods {

inline constexpr Param<int> kSequenceWindow{"window", 32, 4, 512, "Earlier rows that the network sees."};
inline constexpr Param<int> kSequenceWidth = width_param(16);

inline Blueprint sequence_blueprint(Design design, std::size_t inputs, const Params& params) {
  return {.design = design,
          .inputs = static_cast<std::int64_t>(inputs),
          .outputs = static_cast<std::int64_t>(inputs),
          .width = params[kSequenceWidth],
          .layers = params[kLayers],
          .window = params[kSequenceWindow]};
}

StagePtr fit_sequence_detector(Design design, const Training& training, const Params& params, const Context& ctx);
StagePtr load_sequence_detector(Design design, const Reader& in, const Params& params, std::size_t inputs);

ForecasterPtr fit_sequence_forecaster(Design design, const History& history, const Params& params, const Context& ctx);
ForecasterPtr load_sequence_forecaster(Design design, const Reader& in, const Params& params,
                                       const ForecastShape& outlook);

/// Of a forecaster if the shape has a horizon.
Cost sequence_cost(Design design, Shape shape, const Params& params);

}  // namespace andon::methods
