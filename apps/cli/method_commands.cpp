// `andon methods` and `andon fetch`.
#include <fmt/format.h>

#include <filesystem>
#include <map>

#include "commands.hpp"
#include "core/file.hpp"
#include "core/text.hpp"
#include "methods/catalogue.hpp"
#include "methods/image/image_method.hpp"
#include "methods/neural/pretrained.hpp"
#include "report/output_folder.hpp"

namespace andon::cli {
namespace {

std::string_view only_for(const Method& method) {
  if (method.suits(Kind::table)) return "";
  if (method.image_only()) return "images";
  if (method.curve_features != nullptr) return method.curve_kind == Kind::cycle ? "cycles" : "waves";
  return method.series_only ? "series" : "graphs";
}

Pretrained model_named(const std::string& name) {
  std::vector<Pretrained> models{kSentenceModel, kSiglip};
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

std::string method_list(std::span<const Method> methods) {
  std::string text;
  for (const Role role :
       {Role::prepare, Role::features, Role::detector, Role::smoothing, Role::predictor, Role::forecaster}) {
    text += fmt::format("{}\n", name_of(role));
    for (const Method& method : methods) {
      if (method.role != role) continue;
      text += fmt::format("  {:21}{:7}{}\n", method.name, only_for(method), method.summary);
    }
  }
  return text + "\n`andon methods NAME` shows a method's parameters.\n";
}

std::string method_page(const Method& method) {
  std::string_view kinds = only_for(method);
  if (kinds.empty() && method.suits(Kind::image)) kinds = "tables, series, graphs and images";
  if (kinds.empty()) kinds = method.suits(Kind::graph) ? "tables, series and graphs" : "tables and series";
  std::string text = fmt::format("{} ({}, for {})\n{}\n", method.name, name_of(method.role), kinds, method.summary);
  if (method.role == Role::predictor) {
    text +=
        method.classes_only ? "With --target, predicts classes.\n" : "With --target, predicts classes or numbers.\n";
  }
  if (method.role == Role::detector && method.suits(Kind::cycle))
    text += "Also scores the features of waveforms and cycles.\n";
  if (method.plays(Role::forecaster)) text += "With --forecast, forecasts a series.\n";
  if (method.deep) text += "Needs the neural module, which `make` builds.\n";
  if (!method.aliases.empty()) text += fmt::format("Also called: {}\n", fmt::join(method.aliases, ", "));
  for (const ParamSpec& param : method.params) {
    text +=
        fmt::format("\n  {} = {} ({} to {})\n      {}\n", param.name, param.preset, param.least, param.most, param.doc);
  }
  return text;
}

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
