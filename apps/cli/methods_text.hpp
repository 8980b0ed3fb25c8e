#pragma once

#include <span>
#include <string>

#include "methods/method.hpp"

namespace andon::cli {

/// Gives a line per method, grouped by role.
std::string method_list(std::span<const Method> methods);

/// Gives one method with its aliases and parameters.
std::string method_page(const Method& method);

}  // namespace andon::cli
