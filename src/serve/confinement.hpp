#pragma once

#include <filesystem>
#include <string>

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

}  // namespace andon::serve
