#pragma once

#include "report/sections.hpp"

namespace andon {

/// Completes a run whose findings are those of a session of its model, which wrote `output` and concluded `scored`.
/// `inputs` says in a sentence what the model was learnt from.
void take_session_result(RunResult& run, ModelPtr model, Output output, const ScoreResult& scored,
                         const std::string& inputs);

/// Gives the scores and alarms that a session wrote, without their causes.
Scores scores_in(const Output& output);

}  // namespace andon
