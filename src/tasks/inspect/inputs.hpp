// The images that `andon inspect` is given.
#pragma once

#include <span>

#include "data/image_set.hpp"

namespace andon::inspection {

/// Lists each file once. With several paths, an id starts with its folder's name, and with a number too if that is
/// taken.
ImageSet list_batch(std::span<const std::string> paths, const Context& ctx);

ImageSet list_good(const std::string& path, const Context& ctx);

}  // namespace andon::inspection
