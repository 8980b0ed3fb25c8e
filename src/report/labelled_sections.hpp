// The parts of report.html that a labelled task has in place of the scores.
#pragma once

#include "agents/labelled_result.hpp"
#include "agents/result.hpp"
#include "report/markup.hpp"

namespace andon::report {

Html verdict_section(const RunResult& result, const LabelledResult& labelled);
/// Per target: predictions against answers, and the columns that matter.
Html accuracy_section(const LabelledResult& labelled);
/// Of a binary task: the rows most likely to be faulty.
Html likeliest_rows_section(const RunResult& result, const LabelledResult& labelled);

}  // namespace andon::report
