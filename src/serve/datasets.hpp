// Uploaded files. They lie under an id of the server's, and no name that a client gives leads out of that folder.
#pragma once

#include <filesystem>

#include "agents/request.hpp"
#include "line/state_store.hpp"
#include "serve/exchange.hpp"

namespace andon::serve {

/// Removes what it holds, unless it is kept.
class Upload {
 public:
  /// Reads a form with files under `data`, `test`, `edges`, `bad` and `mask`; or a plain body as the one file of
  /// `data`. That is an image if its type says so, or if one is expected.
  Upload(const line::StateStore& state_store, const Call& call, std::size_t most_bytes, bool expects_image = false);
  /// Has `write` make the one file of `data`, which gets this name. See ReadOptions for `is_by_exception`.
  Upload(const line::StateStore& state_store, const std::string& name, bool is_by_exception,
         const std::function<void(const std::filesystem::path&)>& write);
  Upload(const Upload&) = delete;
  Upload& operator=(const Upload&) = delete;
  ~Upload();

  const std::string& id() const { return id_; }
  std::size_t files() const { return files_; }
  void keep() { folder_.clear(); }

 private:
  Upload(const line::StateStore& state_store, std::string id);

  std::string id_;
  std::filesystem::path folder_;
  std::size_t files_ = 0;
};

/// Sets the request's files. Throws HttpError for an unknown id.
RunRequest with_dataset(RunRequest request, const line::StateStore& state_store, const std::string& id);

/// Messages name a file as it was uploaded.
std::string without_folders(std::string text, const std::filesystem::path& state_store);

/// Removes those that are a day old, unless a run still needs them.
void remove_old_datasets(const line::StateStore& state_store);

}  // namespace andon::serve
