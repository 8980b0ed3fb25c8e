// Section 3.2 of AnomalyAgent: the agent inspects images that are known to be good, and learns from its mistakes.
#pragma once

#include "tasks/inspect/memory.hpp"
#include "tasks/inspect/subject.hpp"

namespace andon::inspection {

/// Calls `body` for each index, at the limit of concurrent calls, with a context that any thread may use.
using Concurrently = std::function<void(std::string_view task, std::size_t count,
                                        const std::function<void(std::size_t index, const Context& ctx)>& body)>;

struct Calibrated {
  Memory memory;
  std::string failure;  // the first, if any call failed; the memory then lacks what it would have given
};

Calibrated calibrate(std::span<const Subject> references, const Kit& kit, const Concurrently& concurrently,
                     const Context& ctx);

}  // namespace andon::inspection
