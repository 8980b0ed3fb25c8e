#pragma once

#include "line/state_store.hpp"

namespace andon::line {

/// An empty text matches all.
struct BoardQuery {
  std::string name;
  std::string search;  // its words must all be in an asset's name, area or condition
  std::string light;
  std::optional<std::string> area;  // an empty one is that of the assets without an area
  enum class Order { name, attention, area } order = Order::name;
  bool is_brief = false;  // leaves out the watch's counts, the events, and all cases but the most urgent
  std::size_t most = SIZE_MAX;
  std::size_t skipped = 0;
};

/// Gives the assets with their lights and with the cases and events that need attention. It also counts the lights of
/// all assets, and of each area.
Json board_json(const StateStore& state_store, const BoardQuery& query = {});

/// Gives one asset as the board does. Throws NotFound.
Json asset_json(const StateStore& state_store, const std::string& asset);

inline constexpr const char* kOfWatch = "watch";
inline constexpr const char* kOfSource = "source";
inline constexpr const char* kOfReceiver = "receiver";
/// Keeps the asset from being green, with this text as the reason, until an empty text replaces it. `part` is one of
/// the three above.
void set_trouble(const StateStore& state_store, const std::string& asset, const char* part, const std::string& text);

bool is_area_name(std::string_view area);
/// An empty area is none. Throws NotFound, or ErrorCode::bad_usage for the area's name.
void set_area(const StateStore& state_store, const std::string& asset, std::string_view area);

}  // namespace andon::line
