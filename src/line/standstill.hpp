#pragma once

#include <optional>

#include "engine/learnt_feedback.hpp"

namespace andon::line {

/// The sensors that leave their healthy range from the start of these rows to their end, with the values that they
/// take. Nothing if there is none.
std::optional<Standstill> standstill_in(const Table& table, std::size_t begin, std::size_t end);

}  // namespace andon::line
