// The two files that users type, a phrase to a line: rules and candidates. Both readers throw ErrorCode::bad_usage.
#pragma once

#include "tasks/inspect/templates.hpp"

namespace andon::inspection {

inline constexpr std::size_t kMostPhraseBytes = 500;

std::vector<std::string> read_rules(const std::string& file);

Sides read_candidates(const std::string& file);
std::string candidates_text(const Sides& candidates, const std::string& part);

}  // namespace andon::inspection
