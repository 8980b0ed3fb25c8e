#pragma once

#include <array>
#include <string_view>

namespace andon {

/// The shape of a data set. Saved by name, so kinds can be added.
enum class Kind { table, series, graph, image };

inline constexpr std::array kKinds{Kind::table, Kind::series, Kind::graph, Kind::image};

constexpr std::string_view name_of(Kind kind) {
  constexpr std::array<std::string_view, kKinds.size()> kNames{"table", "series", "graph", "image"};
  return kNames[static_cast<std::size_t>(kind)];
}

/// What gets a score.
constexpr std::string_view item_of(Kind kind) {
  constexpr std::array<std::string_view, kKinds.size()> kItems{"row", "row", "node", "image"};
  return kItems[static_cast<std::size_t>(kind)];
}

}  // namespace andon
