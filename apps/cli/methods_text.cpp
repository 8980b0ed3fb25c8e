#include "methods_text.hpp"

#include <fmt/format.h>

namespace andon::cli {
namespace {

std::string_view only_for(const Method& method) {
  if (method.suits(Kind::table)) return "";
  if (method.image_only()) return "images";
  return method.series_only ? "series" : "graphs";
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
  if (method.plays(Role::forecaster)) text += "With --forecast, forecasts a series.\n";
  if (method.deep) text += "Needs the neural module, which `make` builds.\n";
  if (!method.aliases.empty()) text += fmt::format("Also called: {}\n", fmt::join(method.aliases, ", "));
  for (const ParamSpec& param : method.params) {
    text +=
        fmt::format("\n  {} = {} ({} to {})\n      {}\n", param.name, param.preset, param.least, param.most, param.doc);
  }
  return text;
}

}  // namespace andon::cli
