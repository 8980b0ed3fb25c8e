// A request's options as JSON, by the names of the command line's. HTTP, MCP, the libraries and run.json share them.
#pragma once

#include "agents/run.hpp"
#include "services/service.hpp"

namespace andon {

/// Takes none of the fields that name files. Their types have been checked.
RunRequest with_fields(RunRequest request, const Json& fields);

/// The inputs and how they are read and split, where that is not the default. It has nothing on planning.
Json fields_of(const RunRequest& request);

}  // namespace andon
