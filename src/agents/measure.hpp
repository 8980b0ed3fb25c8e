#pragma once

#include <optional>
#include <span>

#include "agents/profile.hpp"
#include "core/context.hpp"

namespace andon {

/// Sets the profile's kind and the reason for it: the user's choice, a time column, or rows that resemble the last.
Profile infer_kind(const Table& table, std::span<const std::size_t> rows, std::optional<Kind> chosen);

/// Whether each row has an id of its own, and no column follows from the row before. Such rows are parts, whose times
/// say only when they were made.
bool holds_separate_parts(const Table& table, std::span<const std::size_t> rows);

/// Adds the statistics, grades and traits of `healthy` to a profile that has its kind.
void measure_columns(Profile& profile, const Table& healthy, const Context& ctx);

}  // namespace andon
