#include "agents/request.hpp"

#include <fmt/core.h>

#include "engine/detector_model.hpp"

namespace andon {

void require_consistent(const RunRequest& request) {
  constexpr std::size_t kMostAveraged = 10;
  require_valid_rate(request.alarm_rate());
  if (!(request.budget_seconds.value_or(1) > 0) || request.top == 0U) {
    throw Error(ErrorCode::bad_usage, "--budget or --top leaves room for no plan", "Give a number above 0");
  }
  if (request.test && request.healthy) {
    throw Error(ErrorCode::bad_usage, "--test and --healthy both say which rows are healthy", "Give one of them");
  }
  if (request.data == "-" && request.test == "-") {
    throw Error(ErrorCode::bad_usage, "Standard input can be read only once", "Give DATA or --test as a file");
  }
  if (request.method && !request.plans.empty()) {
    throw Error(ErrorCode::bad_usage, "--method and --plan both say what to run", "Give one of them");
  }
  if (!request.method && !request.method_params.values.empty()) {
    throw Error(ErrorCode::bad_usage, "There are parameters, but no method", "Name the method that they belong to");
  }
  if (request.top > kMostAveraged) {
    throw Error(ErrorCode::bad_usage, "--top is out of range", fmt::format("Give 1 to {}", kMostAveraged));
  }
}

}  // namespace andon
