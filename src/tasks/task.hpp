// A task is one job that Andon can do. It reads, measures, fits and reports in its own way, and shares all else.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "agents/plan_trial.hpp"
#include "agents/request.hpp"
#include "engine/model.hpp"

namespace andon {

struct Task {
  std::string_view name;       // of its folder
  std::string_view subject;    // completes "An option does not apply to"
  std::string_view advice;     // for a user who gave such an option
  Role role = Role::detector;  // of its plans' main step
  Kind kind = Kind::series;    // the kind of data that allows most of its plans
  bool may_invent = false;     // a language model may write the method that a request names
  bool (*takes)(const RunRequest& request) = nullptr;
  RunResult (*run)(const RunRequest& request, const Context& ctx) = nullptr;
  /// This is null if the judge cannot gather experience of the task. `request` must outlive the trial.
  std::unique_ptr<PlanTrial> (*trial)(const RunRequest& request, const Context& ctx) = nullptr;
  /// Learns what the machines of a fleet have in common. It is null, or gives null, where nothing is shared.
  std::shared_ptr<const SharedBaseline> (*pool)(std::span<const RunRequest> sisters, const Context& ctx) = nullptr;
  /// Says whether a model file with this archive is of the task.
  bool (*saved)(const Reader& in) = nullptr;
  ModelPtr (*load)(const Reader& in, const NeuralOptions& options, const Context& ctx) = nullptr;
  bool loads_weights = false;  // so a failure to load need not be the fault of the file
  /// Says what a run would infer from the request's data. It is null for a task that reads a table.
  Json (*describe)(const RunRequest& request, const Context& ctx) = nullptr;

  /// Parses a user's plans, and checks them as far as is possible without the data. Throws ErrorCode::bad_plan.
  std::vector<Plan> plans_in(std::string_view json) const;
};

#define ANDON_TASK(name) const Task& name##_task();
#include "tasks/tasks.inc"
#undef ANDON_TASK

const Task& task_for(const RunRequest& request);
/// Runs the whole loop, from files to a result. The caller has checked the request with require_consistent.
RunResult run(const RunRequest& request, const Context& ctx);

/// Opens the bytes of any model file, calling it `name`. Throws ErrorCode::bad_model, or as NeuralModule::weights does.
ModelPtr parse_model(std::string_view bytes, const std::string& name, const NeuralOptions& options, const Context& ctx);
ModelPtr load_model(const std::string& path, const NeuralOptions& options, const Context& ctx);

}  // namespace andon
