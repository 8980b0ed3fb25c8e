// The user's own manuals: text, Markdown and PDF.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/context.hpp"

namespace andon {

struct Passage {
  std::string title;
  std::string url;  // empty for a card or a manual
  std::string text;
};

class References {
 public:
  /// Lists the manuals in and below the folder, if one is given. Throws ErrorCode::bad_usage.
  References(const std::string& folder, const Context& ctx);

  /// Changes when a manual does.
  const std::string& fingerprint() const { return fingerprint_; }
  /// Gives the few that match best. A manual that cannot be read is a warning, and sets `incomplete`.
  std::vector<Passage> search(const std::vector<std::string>& words, bool& incomplete, const Context& ctx) const;

 private:
  std::filesystem::path folder_;
  std::vector<std::filesystem::path> files_;
  std::string fingerprint_;
};

}  // namespace andon
