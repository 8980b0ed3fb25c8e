#include "fetch.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <map>

#include "core/file.hpp"
#include "core/text.hpp"
#include "methods/catalogue.hpp"
#include "methods/image/image_method.hpp"
#include "methods/neural/pretrained.hpp"
#include "report/output_folder.hpp"

namespace andon::cli {
namespace {

Pretrained model_named(const std::string& name) {
  std::vector<Pretrained> models{kSentenceModel, kClip, kRealEsrgan};
  for (const Method& method : image_methods()) {
    if (method.image_features != nullptr && !method.image_features->repository.empty())
      models.push_back({method.name, method.image_features->repository});
  }
  const Method* method = find_method(name);
  std::vector<std::string> known;
  for (const Pretrained& model : models) {
    if (model.name == (method != nullptr ? method->name : fold(name)) || name == model.repository) return model;
    known.emplace_back(model.name);
  }
  throw Error(ErrorCode::bad_usage, fmt::format("There is no backbone '{}'", name),
              "Choose from " + quoted_list(known));
}

}  // namespace

std::string fetch_weights(std::vector<std::string> names, const std::string& out, const Context& ctx) {
  if (names.empty()) names = {"dinov2_small"};
  std::vector<Pretrained> models(names.size());
  std::ranges::transform(names, models.begin(), model_named);
  std::string lines;
  for (const Pretrained& model : models) {
    std::map<std::string, Weights> files;
    for (const std::string_view name : {model.weights, model.vocabulary}) {
      if (!name.empty()) files.emplace(name, neural_module().file(model.repository, name, {}, ctx));
    }
    if (!out.empty()) {
      OutputFolder folder(out / std::filesystem::path(model.repository).filename());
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
