#pragma once

#include "monitor/home.hpp"

namespace andon::monitor {

/// Every asset with its light, its counts, and the events that are open or await an answer.
Json board_json(const Home& home);

}  // namespace andon::monitor
