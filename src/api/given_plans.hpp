// Plans that the user gives, checked as far as they can be before the data is read. Both throw ErrorCode::bad_plan.
#pragma once

#include "agents/request.hpp"

namespace andon {

std::vector<Plan> plans_in_text(std::string_view json, const RunRequest& request);
std::vector<Plan> plans_in_file(const std::string& path, const RunRequest& request);

}  // namespace andon
