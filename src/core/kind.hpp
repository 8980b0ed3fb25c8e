#pragma once

#include <array>
#include <string_view>

namespace andon {

/// The shape of a data set. Saved by name, so kinds can be added.
enum class Kind { table, series, graph };

inline constexpr std::array kKinds{Kind::table, Kind::series, Kind::graph};

constexpr std::string_view name_of(Kind kind) {
  return std::array<std::string_view, kKinds.size()>{"table", "series", "graph"}[static_cast<std::size_t>(kind)];
}

/// What gets a score.
constexpr std::string_view item_of(Kind kind) { return kind == Kind::graph ? "node" : "row"; }

}  // namespace andon
