#pragma once

#include <array>
#include <string_view>

namespace andon {

/// The shape of a data set. Saved by name, so kinds can be added.
enum class Kind { table, series, graph, image, waveform, cycle };

inline constexpr std::array kKinds{Kind::table, Kind::series, Kind::graph, Kind::image, Kind::waveform, Kind::cycle};

constexpr std::string_view name_of(Kind kind) {
  constexpr std::array<std::string_view, kKinds.size()> kNames{"table", "series",   "graph",
                                                               "image", "waveform", "cycle"};
  return kNames[static_cast<std::size_t>(kind)];
}

/// What gets a score.
constexpr std::string_view item_of(Kind kind) {
  constexpr std::array<std::string_view, kKinds.size()> kItems{"row", "row", "node", "image", "snapshot", "cycle"};
  return kItems[static_cast<std::size_t>(kind)];
}

/// Whether each item comes as a file of its own.
constexpr bool comes_in_files(Kind kind) { return kind == Kind::image || kind == Kind::waveform; }

/// Whether each item is a set of curves, one for each channel or sensor.
constexpr bool has_curves(Kind kind) { return kind == Kind::waveform || kind == Kind::cycle; }

}  // namespace andon
