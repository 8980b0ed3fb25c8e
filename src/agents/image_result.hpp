#pragma once

#include <string>
#include <vector>

#include "engine/images/image_model.hpp"
#include "engine/images/inspect_folder.hpp"

namespace andon {

struct ImageResult {
  ImageModel model;
  FolderFindings scored;
  /// For each of `scored.worst`, the good image that looks most like it.
  std::vector<std::optional<ImageFile>> nearest;
};

}  // namespace andon
