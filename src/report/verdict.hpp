// The verdict in a plant engineer's words.
#pragma once

#include <span>
#include <string>

#include "agents/result.hpp"

namespace andon {

/// Gives words such as "3 of 40 rows alarmed, where chance alone would give fewer than 1".
std::string alarm_count(const Verdict& verdict, Kind kind);

/// Gives the first sentence of a verdict without a finding. It reassures only if the verdict is clear.
std::string lack_of_findings(const Verdict& verdict);

/// Says what could not be read or judged. It is empty if everything was checked.
std::string unchecked(const Verdict& verdict, const Schema& schema, Kind kind);

}  // namespace andon
