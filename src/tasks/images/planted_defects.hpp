// Draws stains and scratches on the good images, to learn how large a defect must be for a model to stop it.
#pragma once

#include "tasks/images/good_images.hpp"
#include "tasks/images/image_model.hpp"

namespace andon {

inline constexpr std::size_t kPlantedSizes = 4;
inline constexpr std::size_t kPlantedOfEachSize = 3;

/// The model has learnt the images that are drawn on, so each score is the defect's doing alone.
std::vector<PlantedDefect> plant_defects(const ImageModel& model, const GoodImages& good, const Context& ctx);

}  // namespace andon
