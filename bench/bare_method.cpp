// Fits one detector and scores with it, without preparation or calibration. Files hold raw 32-bit floats, row by row.
// Prints the seconds that each repeat took to fit and to score.
#include <fmt/core.h>

#include "bare.hpp"
#include "methods/neural/module.hpp"

namespace andon {
namespace {

constexpr std::string_view kUsage = "METHOD COLUMNS HEALTHY SCORED SCORES THREADS SEED SECONDS [PARAMETER=VALUE]...";
constexpr int kMostRepeats = 200;

/// Lowers a parameter that is too large for the data, as a run does.
StagePtr fit(const Method& method, const Training& training, Params params, const Context& ctx) try {
  return method.fit(training, params, ctx);
} catch (const RepairableError& error) {
  for (const auto& [name, value] : error.repair.values) params.values[name] = value;
  return method.fit(training, params, ctx);
}

/// Repeats until SECONDS have passed.
void run(std::span<const std::string> arguments) {
  const Method& method = method_named(arguments[0], Role::detector);
  const std::size_t cols = std::max(1UL, std::stoul(arguments[1]));
  const Training training{read_rows(arguments[2], cols)};
  const Matrix scored = read_rows(arguments[3], cols);
  const Context ctx{.seed = std::stoul(arguments[6]), .threads = std::stoi(arguments[5])};
  const Params params = parse_params(method, arguments.subspan(8));
  if (method.deep) neural_module();
  const auto first_start = std::chrono::steady_clock::now();
  for (int repeat = 0; repeat < kMostRepeats; ++repeat) {
    const auto start = std::chrono::steady_clock::now();
    const auto scorer = std::static_pointer_cast<const Scorer>(fit(method, training, params, ctx));
    const double fitting = seconds_since(start);
    State state = scorer->start();
    const Evidence evidence = (*scorer)(scored, state, ctx);
    fmt::print("{:.6f} {:.6f}\n", fitting, seconds_since(start) - fitting);
    if (repeat == 0) write_floats(arguments[4], evidence.score);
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
