// What was found in images, in an inspector's words.
#pragma once

#include <string>

#include "pipeline/images/inspect_folder.hpp"

namespace andon::report {

/// "a local defect at the top left"; empty for an image that did not alarm.
std::string finding_in_words(const ImageFinding& finding);

std::string summary(const FolderFindings& found);

}  // namespace andon::report
