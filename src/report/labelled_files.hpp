// predictions.csv. See docs/labelled.md.
#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "engine/labelled/labelled_model.hpp"
#include "report/score_file.hpp"

namespace andon {

/// The prediction; then a number's bounds, or each class's chance.
std::vector<std::string> prediction_headings(const Target& target);

void write_prediction_headings(std::ostream& out, const LabelledModel& model);

/// One chunk, in the file's own order.
void write_predictions(std::ostream& out, const LabelledModel& model, const Table& rows,
                       const Predictions& predictions);

void score_with(const LabelledModel& model, const Scoring& scoring);

}  // namespace andon
