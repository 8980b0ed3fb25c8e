// One file's place in the cache that Hugging Face's own clients use.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace andon {

inline constexpr std::string_view kWeightsFile = "model.safetensors";
inline constexpr std::size_t kMostWeightBytes = std::size_t{4} << 30U;

struct HubFile {
  std::string_view repository;
  std::string_view name = kWeightsFile;
};

/// Gives $HF_HOME, or its default.
std::filesystem::path hub_home();

bool is_hex(std::string_view text, std::size_t digits);

/// Gives the SHA-256 that a cache promises for this file. It is empty if it promises none. It is the name in the
/// repository's `blobs`, which may itself link on to a shared store that names files by another hash.
std::string promised_sha256(std::filesystem::path file);

class HubCache {
 public:
  /// By default the root is $HF_HUB_CACHE, or that variable's own default.
  explicit HubCache(const HubFile& wanted, const std::optional<std::filesystem::path>& root = {});

  /// Gives the file of the main branch, as it was when that was last asked for.
  std::optional<std::filesystem::path> file() const;
  std::filesystem::path blob(const std::string& identity) const { return root_ / name_ / "blobs" / identity; }
  std::filesystem::path lock(const std::string& identity) const {
    return root_ / ".locks" / name_ / (identity + ".lock");
  }
  /// Makes a finished blob the file of the main branch.
  void publish(const std::string& identity, const std::string& commit) const;

 private:
  std::filesystem::path root_;
  std::string name_;
  std::string file_;
};

}  // namespace andon
