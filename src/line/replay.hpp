// The cases that a model would have raised on a history, had it been watching.
#pragma once

#include "engine/case_tracker.hpp"
#include "engine/model.hpp"
#include "line/case_store.hpp"
#include "line/history.hpp"

namespace andon::line {

/// The positions in both are rows of the table.
struct ReplayedCases {
  std::vector<Case> cases;          // in the order of their opening
  std::vector<SensorDrift> drifts;  // at the last row
};

/// Both are empty unless the model is of a series.
ReplayedCases replay_cases(const DetectorModel& model, const Table& table, const Context& ctx);

/// Whether one of the `cases` that were replayed on the history overlaps the stored one. If that may still be a fault,
/// the replayed one must also share a sensor with it, and go on if it does.
bool is_raised(const StoredCase& stored, const KeptRows& history, std::span<const Case> cases);

/// Throws ErrorCode::bad_usage unless the model raises cases.
const DetectorModel& series_detector(const Model& model);

/// Gives the model's roles as "machine", the "cases" as the lines of cases.csv, and a "text" that sums them up.
Json replay_json(const Model& model, const Table& table, const Context& ctx);

}  // namespace andon::line
