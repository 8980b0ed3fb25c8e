#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "methods/method.hpp"

namespace andon {

/// The methods for rows that need no answers to learn from.
std::span<const Method> catalogue();
std::span<const Method> predictors();
std::span<const Method> image_methods();
/// All of those.
std::span<const Method> every_method();

/// By name or alias, in any letter case; null if there is none.
const Method* find_method(std::string_view name);

/// Throws ErrorCode::bad_plan, listing the methods of that role.
const Method& method_named(std::string_view name, std::optional<Role> role = {});

}  // namespace andon
