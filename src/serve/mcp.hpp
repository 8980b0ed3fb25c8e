// `andon mcp`: the Model Context Protocol on standard input and output, with a handshake or without.
#pragma once

#include <filesystem>
#include <string>

#include "api/run.hpp"
#include "tasks/inspect/request.hpp"

namespace andon::serve {

/// A folder that a client's paths may not leave, by `..` or by any link.
class Confinement {
 public:
  /// Throws ErrorCode::bad_usage.
  explicit Confinement(const std::string& folder);

  const std::filesystem::path& root() const { return root_; }
  /// Gives the path relative to the root. It need not exist. Throws ErrorCode::bad_usage, naming the `field`.
  std::string inside(const std::string& path, const std::string& field) const;

 private:
  bool holds(const std::filesystem::path& path) const;

  std::filesystem::path root_;
};

/// The tools of assets/serve/tools.json. The process works in the confinement's root.
struct Tools {
  Confinement confinement;
  api::Request run;  // each call starts from one of these two
  inspection::Request inspection;
  std::filesystem::path state;  // whose cases the tools may read; empty for none

  /// `arguments` have been checked against the tool's schema.
  Json call(const std::string& name, const Json& arguments, const Context& ctx) const;
};

/// Serves until the input ends or `ctx` is cancelled.
void serve_mcp(const Tools& tools, const Context& ctx);

}  // namespace andon::serve
