// What language models add to a run's files.
#pragma once

#include "report/json_parts.hpp"
#include "report/output_folder.hpp"

namespace andon::report {

/// Gives the `llm` of run.json.
Json llm_json(const RunResult& result);

/// Gives every name that a script's file may have.
std::vector<std::string> script_files();

/// Gives the file of the attempt's script, or an empty name if it used none.
std::string script_file(const RunResult& result, const Attempt& attempt);

void write_scripts(const RunResult& result, OutputFolder& folder);

}  // namespace andon::report
