#include "serve/exchange.hpp"

#include <algorithm>

#include "core/asset.hpp"

namespace andon {
std::span<const Asset> serve_assets();
}  // namespace andon

namespace andon::serve {

std::string_view served_asset(std::string_view name) {
  const auto found = std::ranges::find(serve_assets(), name, &Asset::name);
  return found == serve_assets().end() ? "" : found->bytes;
}

std::string media_type_of(std::string_view name) {
  for (const auto& [ending, type] : {std::pair{".html", "text/html"},
                                     {".css", "text/css"},
                                     {".js", "text/javascript"},
                                     {".svg", "image/svg+xml"},
                                     {".json", "application/json"},
                                     {".csv", "text/csv"}}) {
    if (name.ends_with(ending)) return std::string(type) + "; charset=utf-8";
  }
  return "application/octet-stream";
}

}  // namespace andon::serve
