// run.json and score.json of a labelled task.
#pragma once

#include <string>

#include "agents/labelled_result.hpp"
#include "agents/result.hpp"
#include "report/score_file.hpp"

namespace andon {

std::string run_json(const RunResult& result, const LabelledResult& labelled);
std::string score_json(const LabelledModel& model, const ScoreResult& result);

}  // namespace andon
