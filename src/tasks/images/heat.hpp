// From a model's heat to a map, boxes and words.
#pragma once

#include "data/image_set.hpp"
#include "methods/neural/module.hpp"

namespace andon {

struct Defect {
  Box box;
  float heat = 0;  // at its peak
};

struct ImageFinding {
  std::string cause;  // of its alarm, or why the part could not be judged
  PhotoFormat format;
  std::vector<Defect> defects;  // hottest first; only if it alarms
};

/// Makes the heat finer and blurs it, as it is shown.
Picture softened(const Picture& heat);

/// Black is usual, mid-grey is the limit of good images, and white is twice as far out or more.
std::string heat_map_png(Picture heat, const PhotoFormat& format);

/// Gives the path, less an extension, of a picture that is made from this file.
std::string derived_name(const ImageFile& file);

/// Gives the hottest defect first. `heat` may have any size.
std::vector<Defect> defects_in(const Picture& heat, std::size_t width, std::size_t height);

/// Gives words such as "at the top left".
std::string_view place_of(const Box& box, const PhotoFormat& format);

/// Gives words such as "local defect at the top left, and in 2 other places". They are empty without a defect.
std::string finding_in_words(const ImageFinding& finding);

}  // namespace andon
