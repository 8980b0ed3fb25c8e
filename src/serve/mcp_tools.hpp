// The tools of assets/serve/tools.json.
#pragma once

#include "api/run.hpp"
#include "serve/confinement.hpp"
#include "tasks/inspect/request.hpp"

namespace andon::serve {

/// The process works in the confinement's root.
struct Tools {
  Confinement confinement;
  api::Request run;  // each call starts from one of these two
  inspection::Request inspection;

  /// `arguments` have been checked against the tool's schema.
  Json call(const std::string& name, const Json& arguments, const Context& ctx) const;
};

}  // namespace andon::serve
