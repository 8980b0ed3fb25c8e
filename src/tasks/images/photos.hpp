// Pictures inside a report.
#pragma once

#include "methods/image/extractor.hpp"
#include "report/markup.hpp"
#include "tasks/images/heat.hpp"

namespace andon::report {

/// Gives the picture at the report's size, or nothing if it cannot be read.
std::optional<Picture> shown(const ImageFile& file, std::optional<Exposure> exposure);

/// Lays the heat over a dimmed grey copy. It is yellow around the limit of good images, and red at the peak or at twice
/// that limit.
Picture overlaid(Picture picture, const Picture& coarse_heat);

/// Draws the defects as the marks of a photo.
Html outlines(std::span<const Defect> defects, const PhotoFormat& format);

Html jpeg_photo(std::string_view jpeg, const std::string& caption, const Html& marks = {});
Html photo(const std::optional<Picture>& picture, const std::string& caption, const Html& marks = {});

}  // namespace andon::report
