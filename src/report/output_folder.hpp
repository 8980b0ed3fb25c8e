#pragma once

#include <filesystem>
#include <memory>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

namespace andon {

/// A run's outputs, which appear whole or not at all. Files are staged in a hidden folder inside the target, and
/// dropped unless committed. Every failure throws ErrorCode::bad_output.
class OutputFolder {
 public:
  /// Creates the folder if need be, and clears what killed runs left staged in it.
  explicit OutputFolder(const std::filesystem::path& folder);
  ~OutputFolder();

  /// The stream lives as long as this object, and throws as soon as a write fails.
  std::ostream& open(const std::string& name);
  void write(const std::string& name, std::string_view bytes);
  /// Puts the files in place, and removes those of `replaces` that this run did not write. Call it once.
  void commit(const std::vector<std::string>& replaces);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace andon
