#include "methods/catalogue.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "methods/generated/script.hpp"

namespace andon {
namespace methods {
#define METHOD(file, name) \
  namespace file {         \
  Method name();           \
  }
#include "methods/catalogue.inc"
#include "methods/image/image_methods.inc"
#include "methods/supervised/predictors.inc"
METHOD(lagged_regressor, lags)
METHOD(seasonal_naive, seasonal_naive)
#include "methods/curve/curve_methods.inc"
#undef METHOD
}  // namespace methods

std::span<const Method> every_method() {
  static const std::vector<Method> all{
#define METHOD(file, name) methods::file::name(),
#include "methods/catalogue.inc"
#include "methods/image/image_methods.inc"
#include "methods/supervised/predictors.inc"
      METHOD(lagged_regressor, lags) METHOD(seasonal_naive, seasonal_naive)
#include "methods/curve/curve_methods.inc"
#undef METHOD
  };
  return all;
}

std::span<const Method> catalogue() {
  return {every_method().begin(), std::ranges::find_if(every_method(), &Method::image_only)};
}

std::span<const Method> predictors() {
  return {std::ranges::find(every_method(), Role::predictor, &Method::role),
          std::ranges::find_if(every_method(), &Method::forecast_only)};
}

std::span<const Method> image_methods() { return {catalogue().end(), predictors().begin()}; }

const Method* find_method(std::string_view name) {
  const std::string folded = fold(name);
  for (const Method& method : every_method()) {
    if (method.name == folded || std::ranges::count(method.aliases, folded) > 0) return &method;
  }
  return folded == generated_method().name ? &generated_method() : nullptr;
}

const Method& method_named(std::string_view name, std::optional<Role> role) {
  const auto fits = [&](const Method& method) { return !role || method.plays(*role); };
  if (const Method* method = find_method(name); method != nullptr && fits(*method)) return *method;
  if (const Method* other = find_method(name);
      other != nullptr && other->role == Role::predictor && role == Role::detector) {
    throw Error(ErrorCode::bad_plan, fmt::format("'{}' is a predictor, and learns from answers", other->name),
                "Name their column with --target");
  }
  if (const Method* other = find_method(name); other != nullptr && other->role == Role::forecaster) {
    throw Error(ErrorCode::bad_plan, fmt::format("'{}' only forecasts", other->name), "Say how far with --forecast");
  }
  std::vector<std::string> names;
  for (const Method& method : every_method()) {
    if (fits(method)) names.emplace_back(method.name);
  }
  throw Error(ErrorCode::bad_plan,
              fmt::format("There is no method '{}'{}", name, role ? fmt::format(" for '{}'", name_of(*role)) : ""),
              "Choose from " + quoted_list(names, names.size()));
}

}  // namespace andon
