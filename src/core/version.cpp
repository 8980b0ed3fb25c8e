#include "core/version.hpp"

namespace andon {

std::string_view version() { return ANDON_VERSION; }

}  // namespace andon
