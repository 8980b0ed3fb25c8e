#pragma once

#include "agents/profile.hpp"

namespace andon {

/// Experience is stored with these. So a figure may be added or dropped, but its name keeps its meaning.
Figures figures_of(const Profile& profile);

}  // namespace andon
