// Fits one detector and scores with it, without preparation or calibration. Files hold raw 32-bit floats, row by row.
// Prints the seconds that each repeat took to fit and to score.
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <fstream>

#include "methods/catalogue.hpp"

namespace andon {
namespace {

constexpr std::string_view kUsage = "METHOD COLUMNS HEALTHY SCORED SCORES THREADS SEED SECONDS [PARAMETER=VALUE]...";
constexpr int kMostRepeats = 200;

Matrix read_rows(const std::filesystem::path& path, std::size_t cols) {
  Matrix rows(std::filesystem::file_size(path) / sizeof(float) / cols, cols);
  const auto bytes = static_cast<std::streamsize>(rows.values().size_bytes());
  if (!std::ifstream(path, std::ios::binary).read(reinterpret_cast<char*>(rows.values().data()), bytes)) {
    throw std::runtime_error("Cannot read " + path.string());
  }
  return rows;
}

void write_scores(const std::string& path, std::span<const float> scores) {
  const auto bytes = static_cast<std::streamsize>(scores.size_bytes());
  if (!std::ofstream(path, std::ios::binary).write(reinterpret_cast<const char*>(scores.data()), bytes).flush()) {
    throw std::runtime_error("Cannot write " + path);
  }
}

Params parse_params(const Method& method, std::span<const std::string> settings) {
  Params params;
  for (const std::string& setting : settings) {
    const std::string name = setting.substr(0, setting.find('='));
    const auto spec = std::ranges::find(method.params, name, &ParamSpec::name);
    const double value = std::stod(setting.substr(name.size() + 1));
    if (spec == method.params.end() || value < spec->least || value > spec->most) {
      throw std::runtime_error("Not a valid setting: " + setting);
    }
    params.values[name] = value;
  }
  return params;
}

/// Lowers a parameter that is too large for the data, as a run does.
StagePtr fit(const Method& method, const Training& training, Params params, const Context& ctx) try {
  return method.fit(training, params, ctx);
} catch (const RepairableError& error) {
  for (const auto& [name, value] : error.repair.values) params.values[name] = value;
  return method.fit(training, params, ctx);
}

double seconds_since(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// Repeats until SECONDS have passed.
void run(std::span<const std::string> arguments) {
  const Method& method = method_named(arguments[0], Role::detector);
  const std::size_t cols = std::max(1UL, std::stoul(arguments[1]));
  const Training training{read_rows(arguments[2], cols)};
  const Matrix scored = read_rows(arguments[3], cols);
  const Context ctx{.seed = std::stoul(arguments[6]), .threads = std::stoi(arguments[5])};
  const Params params = parse_params(method, arguments.subspan(8));
  const auto first_start = std::chrono::steady_clock::now();
  for (int repeat = 0; repeat < kMostRepeats; ++repeat) {
    const auto start = std::chrono::steady_clock::now();
    const auto scorer = std::static_pointer_cast<const Scorer>(fit(method, training, params, ctx));
    const double fitting = seconds_since(start);
    State state = scorer->start();
    const Evidence evidence = (*scorer)(scored, state, ctx);
    fmt::print("{:.6f} {:.6f}\n", fitting, seconds_since(start) - fitting);
    if (repeat == 0) write_scores(arguments[4], evidence.score);
    if (seconds_since(first_start) >= std::stod(arguments[7])) break;
  }
}

}  // namespace
}  // namespace andon

int main(int count, char** arguments) try {
  if (count < 9) throw std::runtime_error(fmt::format("Usage: {} {}", arguments[0], andon::kUsage));
  andon::run(std::vector<std::string>(arguments + 1, arguments + count));
  return 0;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
