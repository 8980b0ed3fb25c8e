// For the readers of the files that Andon writes and users may edit.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include <exception>
#include <optional>
#include <string>
#include <string_view>

#include "core/kind.hpp"

namespace andon {

/// Throws std::exception, also if it is nested more than 32 deep.
nlohmann::ordered_json parse_json(std::string_view text);

/// What a parser's exception says, without the tag in brackets that leads it, and cut short.
std::string cause_of(const std::exception& error);

std::optional<Kind> kind_named(std::string_view name);

}  // namespace andon
