#pragma once

#include <string>
#include <variant>

#include "engine/forecast/forecast_model.hpp"
#include "engine/images/image_model.hpp"
#include "engine/labelled/labelled_model.hpp"
#include "engine/model.hpp"

namespace andon {

using AnyModel = std::variant<Model, LabelledModel, ImageModel, ForecastModel>;

std::string serialise(const AnyModel& model);

/// Opens a model file of any sort. Throws ErrorCode::bad_model, or as NeuralModule::weights does.
AnyModel load_any_model(const std::string& path, const NeuralOptions& options, const Context& ctx);
/// The same from its bytes, calling the file `name`.
AnyModel parse_any_model(std::string_view bytes, const std::string& name, const NeuralOptions& options,
                         const Context& ctx);

}  // namespace andon
