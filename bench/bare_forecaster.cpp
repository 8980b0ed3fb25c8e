// Fits one deep forecaster on the first rows, on one thread, and forecasts every column from each later origin. Files
// hold raw 32-bit floats. Prints the seconds and the steps of training, and the count of weights.
#include <fmt/core.h>

#include <numeric>

#include "bare.hpp"
#include "methods/forecast/forecaster.hpp"
#include "methods/neural/module.hpp"

namespace andon {
namespace {

constexpr std::string_view kUsage = "METHOD COLUMNS ROWS FITTED_ROWS HORIZON FORECASTS SEED [PARAMETER=VALUE]...";

std::vector<std::size_t> counting(std::size_t first, std::size_t last) {
  std::vector<std::size_t> values(last + 1 - first);
  std::iota(values.begin(), values.end(), first);
  return values;
}

void run(std::span<const std::string> arguments) {
  const Method& method = method_named(arguments[0], Role::forecaster);
  const Matrix rows = read_rows(arguments[2], std::max(1UL, std::stoul(arguments[1])));
  const std::size_t fitted = std::stoul(arguments[3]);
  const std::size_t horizon = std::stoul(arguments[4]);
  if (!method.deep || fitted <= horizon || fitted + horizon > rows.rows()) throw std::runtime_error("Not a valid job");
  std::size_t steps = 0;
  const Context ctx{.seed = std::stoul(arguments[6]), .threads = 1, .on_progress = [&](auto, auto) { ++steps; }};
  const History history{rows.view().slice(0, fitted),
                        {rows.cols(), horizon, std::vector<std::size_t>(rows.cols())},
                        counting(1, fitted - horizon)};
  neural_module();
  const auto start = std::chrono::steady_clock::now();
  const ForecasterPtr forecaster = method.forecasting->fit(history, parse_params(method, arguments.subspan(7)), ctx);
  const double seconds = seconds_since(start);
  Writer saved;
  forecaster->save(saved);
  fmt::print("{:.6f} {} {}\n", seconds, steps, Reader(saved.serialise()).array<float>("weights").size());
  write_floats(arguments[5], forecaster->forecast(rows, counting(fitted, rows.rows() - horizon), ctx).values());
}

}  // namespace
}  // namespace andon

int main(int count, char** arguments) try {
  if (count < 8) throw std::runtime_error(fmt::format("Usage: {} {}", arguments[0], andon::kUsage));
  andon::run(std::vector<std::string>(arguments + 1, arguments + count));
  return 0;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
