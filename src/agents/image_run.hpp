#pragma once

#include "agents/plan_trial.hpp"

namespace andon {

bool is_image_run(const RunRequest& request);

/// Refuses the options that concern columns, which images do not have.
void require_no_columns(const ReadOptions& options);

RunResult run_images(const RunRequest& request, const Context& ctx);
std::unique_ptr<PlanTrial> image_plan_trial(const RunRequest& request, const Context& ctx);

}  // namespace andon
