// One class against all others, as the margin methods take it.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "numeric/matrix.hpp"

namespace andon::methods {

struct OneAgainstRest {
  static constexpr float kSureMargin = 4;

  /// `goals` are 1 and -1.
  OneAgainstRest(const Matrix& goals, std::size_t output) : signs(column_of(goals, output)) {
    const auto own = static_cast<double>(std::ranges::count(signs, 1));
    const auto all = static_cast<double>(signs.size());
    one_sided = own == 0 || own == all;
    if (!one_sided) weights = {all / (2 * own), all / (2 * (all - own))};
  }

  /// The margin to give where there is nothing to tell apart.
  float constant() const { return kSureMargin * static_cast<float>(signs[0]); }

  std::vector<double> signs;
  bool one_sided = false;
  std::array<int, 2> labels{1, -1};
  std::array<double, 2> weights{1, 1};  // of a row with each label, so that both sides weigh the same
};

}  // namespace andon::methods
