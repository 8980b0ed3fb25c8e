#pragma once

#include "report/markup.hpp"
#include "tasks/inspect/subject.hpp"

namespace andon::report {

/// Shows an image's rules, captions, evidence, tool pictures and reasoning, in their order.
Html trail(std::span<const inspection::Step> steps);

}  // namespace andon::report
