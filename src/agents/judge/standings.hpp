// Means over examined sets, with paired intervals from drawing whole groups anew.
#pragma once

#include "agents/judge/evaluation.hpp"

namespace andon {

/// Gives the title of the section that a set counts in.
std::string section_of(const Experience& set);

/// Series are averaged by group first, since a group is one plant or source. With several sections, the last is their
/// mean.
std::vector<Section> standings(std::span<const ExaminedSet> sets, std::uint64_t seed);

}  // namespace andon
