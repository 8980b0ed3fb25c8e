#pragma once

#include <array>
#include <string_view>

namespace andon {

/// The shape of a data set. Saved by name, so kinds can be added.
enum class Kind { table, series };

inline constexpr std::array kKinds{Kind::table, Kind::series};

constexpr std::string_view name_of(Kind kind) { return kind == Kind::table ? "table" : "series"; }

}  // namespace andon
