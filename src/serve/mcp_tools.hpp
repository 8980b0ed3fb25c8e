// The tools of assets/serve/tools.json.
#pragma once

#include "agents/run.hpp"
#include "inspect/request.hpp"
#include "serve/confinement.hpp"

namespace andon::serve {

/// The process works in the confinement's root.
struct Tools {
  Confinement confinement;
  RunRequest run;  // each call starts from one of these two
  inspection::Request inspection;

  /// `arguments` have been checked against the tool's schema.
  Json call(const std::string& name, const Json& arguments, const Context& ctx) const;
};

}  // namespace andon::serve
