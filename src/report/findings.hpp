// Which events matter most, and what the readings show in them.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "agents/result.hpp"

namespace andon::report {

/// Gives at most `most` events: those beyond chance first, then by peak score times alarms.
std::vector<const Event*> strongest(std::span<const Event> events, std::size_t most);

/// Gives "healthy", or "usual" where nobody vouched for the rows learnt from.
std::string normal_word(const RunResult& result);

/// Says what a column did during an event, to follow its name: "fell to about 28.5 from a healthy 31 to 33".
std::string symptom(const RunResult& result, const Event& event, std::size_t column);

/// A table row's value, and the value and range among similar healthy rows.
struct Comparison {
  std::string actual;
  std::string expected;
  std::string range;  // empty for a category
};

Comparison compare(const Deviation& deviation, const ColumnSpec& column);

}  // namespace andon::report
