#include "api/export.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "api/fleet/fleet.hpp"
#include "api/options.hpp"
#include "core/file.hpp"
#include "core/parsing.hpp"
#include "core/text.hpp"
#include "data/groups.hpp"
#include "report/output_folder.hpp"

namespace andon::api {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostRecordBytes = std::size_t{64} << 20U;
constexpr std::array kInputs{"data", "test", "edges", "bad", "mask"};
constexpr std::string_view kMark = "Written by `andon export`.";

struct Recipe {
  Json options;
  std::vector<Plan> plans;
  std::uint64_t seed = 0;
};

/// Makes the paths absolute, so that the program runs from anywhere. They are from here, or from `beside` the run.
void locate_inputs(Json& options, const Json& sources, const fs::path& beside, const Context& ctx) {
  for (const char* input : kInputs) {
    if (!options.contains(input)) continue;
    const std::string path = options[input];
    std::error_code ignored;
    const fs::path file = fs::exists(path, ignored) ? fs::path(path) : beside / path;
    if (!fs::exists(file, ignored)) {
      ctx.warn(fmt::format("The run's input '{}' is no file here. Put its path into the program.", shortened(path)));
      continue;
    }
    options[input] = fs::absolute(file).lexically_normal().string();
    const auto source = std::ranges::find(sources, path, [](const Json& own) { return text_at(own, "/name"); });
    if (source != sources.end() && fs::is_regular_file(file) && text_at(*source, "/sha256") != input_sha256(file, {}))
      ctx.warn(fmt::format("'{}' has changed since the run, so the scores will differ.", shortened(path)));
  }
}

/// Everything passes through a request and the catalogue, so that nothing in the file can become code.
Recipe recipe_in(const std::string& text, const fs::path& beside, const Context& ctx) {
  const Json record = parse_json(text);
  if (!record.contains("options") || !record["options"].is_object())
    throw Error(ErrorCode::bad_plan, "it does not list a run's options",
                "Give the run.json of `andon run`, or run that again");
  const Json& given = record["options"];
  RunRequest request = with_fields({}, given).run;
  request.data = given.at("data");
  Recipe recipe{recorded_fields(request), {}, record.at("seed")};

  request.kind = kind_named(text_at(record, "/kind"));
  if (std::ranges::any_of(list_at(record, "/plan"),
                          [](const Json& plan) { return plan.contains("/detector/invention"_json_pointer); }))
    throw Error(ErrorCode::bad_plan, "its detector was written by a language model",
                "That script is the run's generated.py");
  recipe.plans = task_for(request).plans_in(text);
  locate_inputs(recipe.options, list_at(record, "/inputs"), beside, ctx);
  return recipe;
}

/// Puts each step on a line of its own.
std::string plans_text(std::span<const Plan> plans) {
  const auto spaced = [](const Json& json) { return replaced(replaced(compact(json), ":", ": "), ",", ", "); };
  const auto step = [&](const Json& json) { return spaced(json["params"].empty() ? json["method"] : json); };
  std::vector<std::string> blocks;
  for (const Plan& plan : plans) {
    const Json json = plan;
    std::vector<std::string> lines;
    for (const auto& [role, value] : json.items()) {
      std::vector<std::string> steps;
      for (const Json& own : value.is_array() ? value : Json::array({value})) steps.push_back(step(own));
      lines.push_back(fmt::format(R"(        "{}": {}{}{})", role, value.is_array() ? "[" : "", fmt::join(steps, ", "),
                                  value.is_array() ? "]" : ""));
    }
    blocks.push_back(fmt::format("    {{\n{}\n    }}", fmt::join(lines, ",\n")));
  }
  return fmt::format("[\n{}\n]", fmt::join(blocks, ",\n"));
}

std::string python_script(const Recipe& recipe) {
  std::string arguments;
  for (const auto& [name, value] : recipe.options.items())
    arguments += fmt::format("    {}{},\n", name == "data" ? "" : name + "=", compact(value));
  return fmt::format(R"("""{} Fits a run's plans again, and writes the results into the folder that it is given."""

import sys

import andon

PLANS = {}

result = andon.run(
{}    plan=PLANS,
    seed={},
    out=sys.argv[1] if len(sys.argv) > 1 else "andon-rerun",
)
print(result.summary)
)",
                     kMark, plans_text(recipe.plans), arguments, recipe.seed);
}

std::string cpp_literal(const Json& value) {
  if (value.is_number()) return compact(value);
  if (value.is_array()) {
    std::vector<std::string> items;
    for (const Json& item : value) items.push_back(cpp_literal(item));
    return fmt::format("{{{}}}", fmt::join(items, ", "));
  }
  std::string literal = "\"";
  for (const unsigned char c : value.get<std::string>()) {
    if (c < ' ' || c > '~') {
      literal += fmt::format("\\{:03o}", c);
    } else {
      if (c == '"' || c == '\\' || (c == '?' && literal.back() == '?')) literal += '\\';
      literal += static_cast<char>(c);
    }
  }
  return literal + '"';
}

std::string cpp_program(const Recipe& recipe) {
  std::string options;
  for (const auto& [name, value] : recipe.options.items()) {
    if (name != "data") options += fmt::format("  options.{} = {};\n", name, cpp_literal(value));
  }
  return fmt::format(R"~(// {} Fits a run's plans again, and writes the results into the folder that it is given.
#include <andon/andon.hpp>

#include <iostream>

constexpr const char* kPlans = R"({})";

int main(int argc, char** argv) try {{
  andon::Options options;
{}  options.plan = kPlans;
  options.seed = {}U;
  options.out = argc > 1 ? argv[1] : "andon-rerun";

  const andon::Result result = andon::run({}, options);
  for (const std::string& warning : result.warnings) std::cerr << "warning: " << warning << '\n';
  std::cout << result.summary << '\n';
}} catch (const andon::Error& error) {{
  std::cerr << "error: " << error.what() << '\n';
  return 2;
}}
)~",
                     kMark, plans_text(recipe.plans), options, recipe.seed, cpp_literal(recipe.options["data"]));
}

std::string cmake_file() {
  return fmt::format(R"(# {}
cmake_minimum_required(VERSION 3.20)
project(rerun LANGUAGES CXX)

find_package(andon REQUIRED)
add_executable(rerun rerun.cpp)
target_link_libraries(rerun PRIVATE andon::andon)
)",
                     kMark);
}

void write_exported(OutputFolder& folder, const std::string& name, const std::string& text) {
  const fs::path file = folder.path() / name;
  if (std::error_code ignored;
      fs::exists(file, ignored) && read_file(file, kMostRecordBytes, ErrorCode::bad_output) != text) {
    throw Error(ErrorCode::bad_output, fmt::format("'{}' is there already, and differs", file.string()),
                "Move it, or choose another folder with --out");
  }
  folder.write(name, text);
}

}  // namespace

std::string export_run(const fs::path& run, Language language, const fs::path& out, const Context& ctx) {
  std::error_code ignored;
  if (fs::exists(run / "fleet.json", ignored))
    throw Error(ErrorCode::bad_usage, fmt::format("'{}' holds a fleet", run.string()), "Export the run of one asset");
  const std::string file = fs::is_directory(run, ignored) ? run / "run.json" : run;
  const std::string text = read_file(file, kMostRecordBytes, ErrorCode::bad_plan);
  const fs::path above = fs::weakly_canonical(fs::absolute(file)).parent_path().parent_path();
  if (fs::exists(above / "../fleet.json", ignored) && fleet::load_fitted(above.parent_path()).group_by) {
    throw Error(ErrorCode::bad_usage, "This asset's rows are a part of one table, and a program needs a file of them",
                fmt::format("Save them as one, run that with --plan {}, and export that run", file));
  }
  Recipe recipe;
  try {
    recipe = recipe_in(text, above, ctx);
  } catch (const Error& error) {
    throw error.in(file);
  } catch (const std::exception& error) {
    throw Error(ErrorCode::bad_plan, "this is no run.json: " + cause_of(error), "Give a run's folder").in(file);
  }

  OutputFolder folder(out);
  if (language == Language::python) {
    write_exported(folder, "rerun.py", python_script(recipe));
  } else {
    write_exported(folder, "rerun.cpp", cpp_program(recipe));
    write_exported(folder, "CMakeLists.txt", cmake_file());
  }
  folder.commit({});
  if (language == Language::python)
    return fmt::format("Wrote rerun.py into {}. There, with the Python package installed:\n  python3 rerun.py",
                       out.string());
  return fmt::format(
      "Wrote rerun.cpp and CMakeLists.txt into {}. There, with Andon installed:\n  cmake -B build && cmake --build "
      "build && build/rerun",
      out.string());
}

}  // namespace andon::api
