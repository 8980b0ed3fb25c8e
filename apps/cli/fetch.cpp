#include "fetch.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "core/file.hpp"
#include "core/text.hpp"
#include "dmaic/judge/semantic_judge.hpp"
#include "methods/catalogue.hpp"
#include "methods/image/image_method.hpp"
#include "report/output_folder.hpp"

namespace andon::cli {
namespace {

std::string_view repository_of(const std::string& name) {
  if (fold(name) == kSemanticJudge || name == kSentenceModel) return kSentenceModel;
  std::vector<std::string> known{std::string(kSemanticJudge)};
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
    std::map<std::string, Weights> files{{"model.safetensors", neural_module().weights(repository, "", {}, ctx)}};
    if (repository == kSentenceModel) files["vocab.txt"] = neural_module().vocabulary(repository, {}, ctx);
    if (!out.empty()) {
      OutputFolder folder(out / std::filesystem::path(repository).filename());
      for (auto& [name, file] : files) {
        folder.write(name, read_file(file.path, SIZE_MAX, ErrorCode::bad_model));
        file.path = folder.path() / name;
      }
      folder.commit({});
    }
    for (const auto& [name, file] : files) lines += fmt::format("{}  {}\n", file.sha256, file.path);
  }
  return lines;
}

}  // namespace andon::cli
