#include "tasks/task.hpp"

#include <algorithm>
#include <array>

#include "engine/model_file.hpp"
#include "methods/catalogue.hpp"

namespace andon {
namespace {

template <class Test>
const Task& first_task(Test test) {
  static const std::array tasks{
#define ANDON_TASK(name) &name##_task(),
#include "tasks/tasks.inc"
#undef ANDON_TASK
  };
  return **std::ranges::find_if(tasks.begin(), tasks.end() - 1, [&](const Task* task) { return test(*task); });
}

}  // namespace

std::vector<Plan> Task::plans_in(std::string_view json) const {
  std::vector<Plan> plans = parse_plans(json);
  for (const Plan& plan : plans) {
    const Method* method = find_method(plan.detector.method);
    const bool of_graph = method != nullptr && method->graph_only && kind == Kind::series;
    validated(plan, of_graph ? Kind::graph : kind, role);
  }
  return plans;
}

const Task& task_for(const RunRequest& request) {
  return first_task([&](const Task& task) { return task.takes(request); });
}

RunResult run(const RunRequest& request, const Context& ctx) {
  const Task& task = task_for(request);
  // A typo is refused before any reading.
  if (request.method && !(task.may_invent && asks_for_invention(request))) method_named(*request.method, task.role);
  return task.run(request, ctx);
}

ModelPtr parse_model(std::string_view bytes, const std::string& name, const NeuralOptions& options,
                     const Context& ctx) {
  ModelPtr model;
  const Task* task = nullptr;
  std::optional<Reader> archive;
  unseal(bytes, name, [&](const Reader& in) {
    task = &first_task([&](const Task& own) { return own.saved(in); });
    if (task->loads_weights) {
      archive = in;
    } else {
      model = task->load(in, options, ctx);
    }
  });
  try {
    return archive ? task->load(*archive, options, ctx) : model;
  } catch (const Error& error) {
    throw error.in(name);
  }
}

ModelPtr load_model(const std::string& path, const NeuralOptions& options, const Context& ctx) {
  return parse_model(read_model_file(path), path, options, ctx);
}

}  // namespace andon
