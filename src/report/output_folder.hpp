#pragma once

#include <filesystem>
#include <functional>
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
  using FileTest = std::function<bool(const std::filesystem::path&)>;

  /// Creates the folder if need be, and clears what killed runs left staged in it.
  explicit OutputFolder(const std::filesystem::path& folder);
  ~OutputFolder();

  const std::filesystem::path& path() const;
  /// Lists the files that were written.
  const std::vector<std::string>& names() const;
  /// The stream lives as long as this object, and throws as soon as a write fails.
  std::ostream& open(const std::string& name);
  void write(const std::string& name, std::string_view bytes);
  /// Stages a folder, which replaces an earlier one whole if that holds the file `mark`, and else is refused. The
  /// function returned writes a file into it, by a relative path and from any thread.
  std::function<void(const std::string&, std::string_view)> open_folder(const std::string& name, std::string_view mark);
  /// Puts the files in place, and removes those of `replaces` that this run did not write. Call it once.
  ///
  /// If `is_own` is given, a file that fails it is never removed, and one that is in the way stops the commit.
  /// `before` is called once no other run can commit. The file written first is replaced in one step. The other
  /// earlier files go before that and the new ones come after it, so a kill never leaves files of two runs.
  void commit(const std::vector<std::string>& replaces, const FileTest& is_own = {},
              const std::function<void()>& before = {});

 private:
  class State;
  std::unique_ptr<State> state_;
};

/// Throws if there is a file or folder at the path that fails `is_own`. An empty file passes.
void require_own(const std::filesystem::path& path, const OutputFolder::FileTest& is_own);

}  // namespace andon
