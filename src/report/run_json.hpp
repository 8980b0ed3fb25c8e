// run.json, score.json and the catalogue as JSON. See docs/outputs.md.
#pragma once

#include <span>
#include <string>

#include "agents/result.hpp"
#include "engine/output.hpp"
#include "services/service.hpp"

namespace andon {

std::string run_json(const RunResult& result);
std::string score_json(const Model& model, const ScoreResult& result);
std::string methods_json(std::span<const Method> methods);

/// A blank is null, a flag is 0 or 1, and a time is a text as in the files.
Json cell_json(const OutputColumn& column, std::size_t place);
/// Gives one line of a table, as an object with the columns of its CSV file.
Json line_json(const OutputTable& table, std::size_t place);

}  // namespace andon
