#include <fmt/core.h>

#include "core/error.hpp"
#include "core/file.hpp"
#include "core/hash.hpp"
#include "parts.hpp"
#include "services/hub.hpp"
#include "services/hub_cache.hpp"

namespace andon::neural {
namespace {

namespace fs = std::filesystem;

/// As `andon fetch --out` leaves them; or in a clone of the repository; or in a copy of the hub's cache.
fs::path in_folder(const HubFile& wanted, const fs::path& folder) {
  const std::string_view repository = wanted.repository;
  std::error_code ignored;
  if (!fs::is_directory(folder, ignored)) {
    throw Error(ErrorCode::bad_usage, "There is no folder of weights " + folder.string(),
                "Check --weights or $ANDON_WEIGHTS");
  }
  const fs::path name = fs::path(repository).filename();
  const fs::path expected = folder / name / wanted.name;
  for (const fs::path& file :
       {expected, folder / repository / wanted.name, fs::canonical(folder).replace_filename(name) / wanted.name,
        HubCache(wanted, folder).file().value_or(expected)}) {
    if (fs::is_regular_file(file, ignored)) return file;
  }
  throw Error(ErrorCode::unavailable, fmt::format("The weights {} are not at {}", repository, expected.string()),
              kHowToGetWeights);
}

fs::path from_hub(const HubFile& wanted, const std::string& sha256, bool offline, const Context& ctx) {
  const HubCache cache(wanted);
  std::error_code ignored;
  if (is_hex(sha256, 64) && fs::is_regular_file(cache.blob(sha256), ignored)) return cache.blob(sha256);
  if (const std::optional<fs::path> cached = cache.file()) return *cached;
  if (offline || hub_is_off()) {
    throw Error(ErrorCode::unavailable,
                fmt::format("The weights {} are not in the cache, and Andon is offline", wanted.repository),
                kHowToGetWeights);
  }
  return download(wanted, ctx);
}

}  // namespace

Weights find_file(const HubFile& wanted, const std::string& sha256, const NeuralOptions& options, const Context& ctx) {
  const fs::path file =
      options.weights ? in_folder(wanted, *options.weights) : from_hub(wanted, sha256, options.offline, ctx);
  Weights found{fs::canonical(file), andon::sha256(read_file(file, kMostWeightBytes, ErrorCode::bad_model))};
  if (const std::string promised = promised_sha256(file); !promised.empty() && promised != found.sha256) {
    throw Error(ErrorCode::bad_model,
                fmt::format("The weights {} are damaged: {} does not match its SHA-256", wanted.repository, found.path),
                "Delete that file, and get it again with `andon fetch`");
  }
  if (!sha256.empty() && sha256 != found.sha256) {
    throw Error(ErrorCode::bad_model,
                fmt::format("{} is not the {} that the model was fitted with, whose SHA-256 is {}", found.path,
                            wanted.repository, sha256),
                "Give those weights with --weights, or fit the model again");
  }
  return found;
}

}  // namespace andon::neural
