// What was found in images, in an inspector's words.
#pragma once

#include <string>

#include "engine/images/inspect_folder.hpp"

namespace andon::report {

std::string summary(const FolderFindings& found);

}  // namespace andon::report
