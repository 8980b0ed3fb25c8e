#pragma once

#include "line/state_store.hpp"

namespace andon::line {

/// Gives every asset with its light, its counts, and the events that are open or await an answer.
Json board_json(const StateStore& state_store);

}  // namespace andon::line
