// How plans did on labelled rows, as the judges learn it.
#pragma once

#include "agents/judge/experience.hpp"

namespace andon {

/// Measures each column of `members` by itself, on the rows that `blend` judged.
std::vector<Metrics> measure_members(Scores blend, MatrixView members, std::span<const std::int8_t> labels,
                                     double false_alarm_rate);

/// The record is a failed one if the metrics have no AUROC.
Record record_of(const Plan& plan, const Metrics& metrics, const Brief& brief);

}  // namespace andon
