#include "engine/plan.hpp"

#include <nlohmann/json.hpp>

#include <cstdlib>

#include "fuzzing.hpp"

using namespace andon;

/// A plan that is valid for some task must come back the same from its own JSON.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  return fuzzing::feed(data, size, [&](std::string_view text) {
    for (const Plan& given : parse_plans(text)) {
      for (const Kind kind : kKinds) {
        for (const Role role : {Role::detector, Role::predictor, Role::forecaster}) {
          fuzzing::feed(data, size, [&](std::string_view /*text*/) {
            const Plan plan = validated(given, kind, role);
            const Plan again = validated(parse_plans(nlohmann::ordered_json(plan).dump()).front(), kind, role);
            if (describe(again) != describe(plan)) std::abort();
          });
        }
      }
    }
  });
}
