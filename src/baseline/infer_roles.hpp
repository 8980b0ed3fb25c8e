#pragma once

#include <span>
#include <vector>

#include "baseline/history.hpp"
#include "core/context.hpp"

namespace andon {

/// What a column's name suggests that it is. Context is tried in this order.
enum class Quantity {
  mode,      // a product or a recipe
  outdoors,  // a temperature or humidity that is surely the weather's
  set_point,
  speed,
  load,
  supply,   // wind, sunshine, or whatever a knowledge card says that the equipment is fed with
  ambient,  // a temperature or humidity around the machine, which may also be the very thing that is watched
  on_off,
  current,
  other,
};

inline bool is_weather(Quantity quantity) { return quantity == Quantity::outdoors || quantity == Quantity::ambient; }

/// Adds the roles that the user did not name. A name only makes a column a candidate, and the healthy rows decide:
/// context must explain other sensors, and a stop must show in them. `quantities` has an entry for each column.
Roles infer_roles(Roles roles, const Table& table, std::span<const std::size_t> healthy,
                  std::span<const Quantity> quantities, double rows_a_year, bool is_vouched_for, const Context& ctx);

}  // namespace andon
