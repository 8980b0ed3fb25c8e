// Which labelled rows are held out together.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/context.hpp"
#include "core/kind.hpp"
#include "tasks/predict/target.hpp"

namespace andon {

enum class Validation {
  shuffled,   // a table's rows, with each class spread evenly
  forward,    // a series' later stretches, each predicted from all that came before it
  stretches,  // a series that cannot be checked forward: each class is cut into stretches
  units,      // whole units, with each class spread evenly
};

struct Folds {
  Validation validation = Validation::shuffled;
  std::vector<std::uint8_t> of;  // per labelled row

  /// Going forward, fold 0 has no past. It is predicted from the rest, and is no test.
  bool is_test(std::size_t fold) const { return validation != Validation::forward || fold > 0; }
  bool teaches(std::size_t row, std::size_t fold) const {
    return validation == Validation::forward && fold > 0 ? of[row] < fold : of[row] != fold;
  }
};

/// `answers` are of the labelled rows, in their order. So are `units`, if there are any, numbered from 0: each then
/// lies in one fold. Warns if a series cannot be checked forward.
Folds make_folds(const Target& target, std::span<const float> answers, std::span<const std::uint32_t> units, Kind kind,
                 const Context& ctx);

}  // namespace andon
