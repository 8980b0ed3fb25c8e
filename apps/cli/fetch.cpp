#include "fetch.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "core/file.hpp"
#include "core/text.hpp"
#include "methods/catalogue.hpp"
#include "methods/image/image_method.hpp"
#include "report/output_folder.hpp"

namespace andon::cli {
namespace {

std::string_view repository_of(const std::string& name) {
  std::vector<std::string> known;
  for (const Method& method : image_methods()) {
    if (method.image_features == nullptr || method.image_features->repository.empty()) continue;
    if (find_method(name) == &method || name == method.image_features->repository)
      return method.image_features->repository;
    known.emplace_back(method.name);
  }
  throw Error(ErrorCode::bad_usage, fmt::format("There is no backbone '{}'", name),
              "Choose from " + quoted_list(known));
}

}  // namespace

std::string fetch_weights(std::vector<std::string> names, const std::string& out, const Context& ctx) {
  if (names.empty()) names = {"dinov2_small"};
  std::vector<std::string_view> repositories(names.size());
  std::ranges::transform(names, repositories.begin(), repository_of);
  std::string lines;
  for (const std::string_view repository : repositories) {
    Weights weights = neural_module().weights(repository, "", {}, ctx);
    if (!out.empty()) {
      OutputFolder folder(out / std::filesystem::path(repository).filename());
      folder.write("model.safetensors", read_file(weights.path, SIZE_MAX, ErrorCode::bad_model));
      folder.commit({});
      weights.path = folder.path() / "model.safetensors";
    }
    lines += fmt::format("{}  {}\n", weights.sha256, weights.path);
  }
  return lines;
}

}  // namespace andon::cli
