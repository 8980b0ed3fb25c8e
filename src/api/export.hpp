// A run's chosen plans as a program that reproduces its scores.
#pragma once

#include <filesystem>
#include <string>

#include "core/context.hpp"

namespace andon::api {

enum class Language { python, cpp };

/// `run` is a run's folder or its run.json. Returns how to run what was written into `out`.
std::string export_run(const std::filesystem::path& run, Language language, const std::filesystem::path& out,
                       const Context& ctx);

}  // namespace andon::api
