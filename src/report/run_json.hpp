// run.json, score.json and the catalogue as JSON. See docs/outputs.md.
#pragma once

#include <span>
#include <string>

#include "agents/result.hpp"

namespace andon {

std::string run_json(const RunResult& result);
std::string score_json(const Model& model, const ScoreResult& result);
std::string methods_json(std::span<const Method> methods);

}  // namespace andon
