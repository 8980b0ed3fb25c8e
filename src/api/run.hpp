// A run and a scoring, as every front end does them.
#pragma once

#include "api/options.hpp"
#include "report/output_folder.hpp"
#include "tasks/task.hpp"

namespace andon::api {

/// Checks the options, and adds the plans and the agents that they name. It throws before any long work.
RunRequest prepared(const Request& request, const Context& ctx);
/// Runs the whole loop. If there is a folder, this also checks it first, and stages any heat maps in it for save_run.
RunResult run(RunRequest request, OutputFolder* folder, const Context& ctx);

/// Loads the one model that a request is to be scored with, at the request's false-alarm rate.
ModelPtr load_requested(const std::string& path, const Request& request, const Context& ctx);
/// Gives the model at the request's false-alarm rate, if the request has one.
ModelPtr as_requested(ModelPtr model, const Request& request);
/// Scores the request's data into the folder, with a report, and commits. `also` gets the tables too, if it is given.
ScoreResult score_into(OutputFolder& folder, const Model& model, const RunRequest& request, const Context& ctx,
                       OutputSink* also = nullptr);

}  // namespace andon::api
