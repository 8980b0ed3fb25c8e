#pragma once

#include <string_view>

namespace andon {

std::string_view version();

}  // namespace andon
