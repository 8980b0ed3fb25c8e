#include "methods/method.hpp"

#include <fmt/core.h>

#include <array>

namespace andon {

std::string_view name_of(Role role) {
  constexpr std::array<std::string_view, 6> kNames{"prepare",   "features",  "detector",
                                                   "smoothing", "predictor", "forecaster"};
  return kNames.at(static_cast<std::size_t>(role));
}

Cost linear_cost(Shape shape, const Params& /*params*/) {
  return {.fit = 5 * shape.rows * shape.cols, .per_row = 2 * shape.cols};
}

void require_at_most(const ParamSpec& param, std::size_t value, std::size_t most, std::string_view limited_by) {
  if (value <= most) return;
  const std::string cause = fmt::format("{} = {} is too large for {}", param.name, value, limited_by);
  if (most == 0 || static_cast<double>(most) < param.least)
    throw Error(ErrorCode::fit_failed, cause, "Give more healthy rows");
  throw RepairableError(cause, param.name, static_cast<double>(most));
}

}  // namespace andon
