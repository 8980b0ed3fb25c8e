#include "data/live/places.hpp"

#include <algorithm>

#include "data/cells/words.hpp"
#include "data/layout/roles.hpp"

namespace andon::data {

Places::Places(const std::vector<std::string>& names, const Schema& schema) : width(names.size()) {
  const NameIndex index(names);
  std::vector<bool> taken(width);
  const auto take = [&](Place place) {
    if (place) taken[*place] = true;
    return place;
  };
  const auto first_free = [&](const auto& fits) {
    for (std::size_t i = 0; i < width; ++i) {
      if (!taken[i] && fits(names[i])) return take(i);
    }
    return Place();
  };
  for (const ColumnSpec& spec : schema.columns) columns.push_back(take(index.find(spec.name)));
  if (schema.id) id = take(index.find(*schema.id));
  if (schema.time) time = take(index.find(schema.time->name));
  if (!time)
    time = first_free([](const std::string& name) { return named_like_time(name) || name == "ts" || name == "t"; });
  clock = first_free(named_like_time);
  value = first_free([](const std::string& name) { return named_like_value(name) || name == "v"; });
  tag = first_free(named_like_tag);
  quality = first_free(named_like_quality);
}

std::size_t Places::found() const { return std::ranges::count_if(columns, &Place::has_value); }

}  // namespace andon::data
