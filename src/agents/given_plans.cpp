#include "agents/given_plans.hpp"

#include "agents/image_run.hpp"
#include "core/file.hpp"
#include "methods/catalogue.hpp"

namespace andon {

std::vector<Plan> plans_in_text(std::string_view json, const RunRequest& request) {
  const bool images = is_image_run(request);
  std::vector<Plan> plans = parse_plans(json);
  for (const Plan& plan : plans) {
    const Method* method = find_method(plan.detector.method);
    const Kind most_allowing = method != nullptr && method->graph_only ? Kind::graph : Kind::series;
    validated(plan, images ? Kind::image : most_allowing, request.role());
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
