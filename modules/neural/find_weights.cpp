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
fs::path in_folder(std::string_view repository, const fs::path& folder) {
  std::error_code ignored;
  if (!fs::is_directory(folder, ignored)) {
    throw Error(ErrorCode::bad_usage, "There is no folder of weights " + folder.string(),
                "Check --weights or $ANDON_WEIGHTS");
  }
  const fs::path name = fs::path(repository).filename();
  const fs::path expected = folder / name / kWeightsFile;
  for (const fs::path& file :
       {expected, folder / repository / kWeightsFile, fs::canonical(folder).replace_filename(name) / kWeightsFile,
        HubCache(repository, folder).weights().value_or(expected)}) {
    if (fs::is_regular_file(file, ignored)) return file;
  }
  throw Error(ErrorCode::unavailable, fmt::format("The weights {} are not at {}", repository, expected.string()),
              kHowToGetWeights);
}

fs::path from_hub(std::string_view repository, const std::string& sha256, bool offline, const Context& ctx) {
  const HubCache cache(repository);
  std::error_code ignored;
  if (is_hex(sha256, 64) && fs::is_regular_file(cache.blob(sha256), ignored)) return cache.blob(sha256);
  if (const std::optional<fs::path> cached = cache.weights()) return *cached;
  if (offline || hub_is_off()) {
    throw Error(ErrorCode::unavailable,
                fmt::format("The weights {} are not in the cache, and Andon is offline", repository), kHowToGetWeights);
  }
  return download_weights(repository, ctx);
}

}  // namespace

Weights find_weights(std::string_view repository, const std::string& sha256, const NeuralOptions& options,
                     const Context& ctx) {
  const fs::path file = fs::canonical(options.weights ? in_folder(repository, *options.weights)
                                                      : from_hub(repository, sha256, options.offline, ctx));
  Weights found{file, andon::sha256(read_file(file, kMostWeightBytes, ErrorCode::bad_model))};
  if (const std::string blob = file.filename(); is_hex(blob, 64) && blob != found.sha256) {
    throw Error(ErrorCode::bad_model,
                fmt::format("The weights {} are damaged: {} does not match its SHA-256", repository, found.path),
                "Delete that file, and get it again with `andon fetch`");
  }
  if (!sha256.empty() && sha256 != found.sha256) {
    throw Error(ErrorCode::bad_model,
                fmt::format("{} is not the {} that the model was fitted with, whose SHA-256 is {}", found.path,
                            repository, sha256),
                "Give those weights with --weights, or fit the model again");
  }
  return found;
}

}  // namespace andon::neural
