#pragma once

#include "dmaic/result.hpp"
#include "report/output_folder.hpp"

namespace andon {

/// Writes and commits all of a run's files.
void save_run(const RunResult& result, OutputFolder& folder, const Context& ctx);

}  // namespace andon
