#include "api/given_plans.hpp"

#include "core/file.hpp"
#include "methods/catalogue.hpp"
#include "tasks/task.hpp"

namespace andon {

std::vector<Plan> plans_in_text(std::string_view json, const RunRequest& request) {
  const Task& task = task_for(request);
  std::vector<Plan> plans = parse_plans(json);
  for (const Plan& plan : plans) {
    const Method* method = find_method(plan.detector.method);
    const bool of_graph = method != nullptr && method->graph_only && task.kind != Kind::image;
    validated(plan, of_graph ? Kind::graph : task.kind, task.role);
  }
  return plans;
}

std::vector<Plan> plans_in_file(const std::string& path, const RunRequest& request) {
  constexpr std::size_t kMostPlanBytes = std::size_t{64} << 20U;  // a whole run.json may be given
  const std::string text = read_file(path, kMostPlanBytes, ErrorCode::bad_plan);
  try {
    return plans_in_text(text, request);
  } catch (const Error& error) {
    throw error.in(path);
  }
}

}  // namespace andon
