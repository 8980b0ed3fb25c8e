// The files of `andon inspect`. See docs/inspect.md.
#pragma once

#include "report/output_folder.hpp"
#include "tasks/inspect/inspect.hpp"

namespace andon {

/// Inspects, and writes and commits all of the files.
inspection::Result inspect_into(OutputFolder& folder, inspection::Request request, const Context& ctx);

std::string summary(const inspection::Result& result);

std::string report_html(const inspection::Result& result, const inspection::Settings& settings);

}  // namespace andon
