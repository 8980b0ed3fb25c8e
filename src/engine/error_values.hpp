#pragma once

#include <cstddef>
#include <span>

#include "core/context.hpp"
#include "data/table.hpp"

namespace andon {

/// Finds what a sensor gives whenever it fails in the `healthy` rows: one exact value far from its readings, such as
/// the 850 of a broken wire, or a mark such as "Over Range". Each would stretch the sensor's scale or alarm routinely.
/// They become sentinels of the table's schema and gaps in all its rows, with a warning.
void learn_error_values(Table& table, std::span<const std::size_t> healthy, const Context& ctx);

}  // namespace andon
