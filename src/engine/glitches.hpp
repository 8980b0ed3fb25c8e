#pragma once

#include <span>
#include <vector>

#include "core/context.hpp"
#include "core/kind.hpp"
#include "data/table.hpp"

namespace andon {

/// Healthy `rows` without one-off wild readings, such as a misread gauge or a single trip, which would stretch a
/// column's scale until its faults vanish. Warns of what it leaves out.
std::vector<std::size_t> without_glitches(const Table& table, std::span<const std::size_t> rows, Kind kind,
                                          const Context& ctx);

}  // namespace andon
