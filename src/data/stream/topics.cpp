#include "data/stream/topics.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "core/parsing.hpp"
#include "core/text.hpp"
#include "data/cells/quality.hpp"
#include "data/cells/words.hpp"
#include "data/formats/flattener.hpp"

namespace andon::data {
namespace {

std::string json_text(std::string_view text) { return nlohmann::ordered_json(text).dump(); }

bool is_quality_key(std::string_view name) {
  return named_like_quality(name) || listed(ascii_lower(name), "qc good isgood is_good");
}

/// A message has no other rows to show its scheme, so a code is bad only if OPC or Sparkplug defines it so. Zero is
/// good only under a name of OPC UA's.
bool is_bad_quality_cell(std::string_view name, std::string_view cell) {
  const std::optional<double> code = parse_number(cell, Decimal::point);
  if (named_like_alarm(name)) return false;
  if (!code) return voids_reading(cell);
  if (has_word(name, "valid validity good")) return *code != 1;
  if (*code > 0xFFFF || (*code == 0 && has_word(name, "status statuscode"))) return is_bad_quality_code(*code, 0);
  return std::fmod(*code, 4) == 0 && *code != 100 && is_bad_quality_code(*code, kGoodOpcQuality);
}

bool names_set_points(std::string_view level) {
  std::string letters = ascii_lower(level);
  std::erase_if(letters, [](char c) { return !is_letter(c) && !is_digit(c); });
  return listed(letters, "setpoint setpoints sp set soll sollwert target desired cmd command limit limits");
}

}  // namespace

std::string_view TopicMap::prefix_of(std::string_view topic, std::size_t column) const {
  std::size_t levels = 1 + static_cast<std::size_t>(std::ranges::count(names_.names()[column], '/'));
  for (; levels > 0 && !topic.empty(); --levels)
    topic = topic.substr(0, topic.rfind('/') == topic.npos ? 0 : topic.rfind('/'));
  return topic;
}

TopicMap::Match TopicMap::match(std::string_view topic) {
  std::optional<std::size_t> column;
  for (std::size_t at = 0; !column && at < topic.size(); at = std::min(topic.find('/', at), topic.size()) + 1)
    column = names_.find(std::string(topic.substr(at)));
  if (!column || topics_[*column] == topic) return {column};
  const std::string_view prefix = prefix_of(topic, *column);
  const std::string_view level = prefix.substr(prefix.rfind('/') + 1);
  if (prefix.size() > filter_.find_first_of("+#") && names_set_points(level)) return {};

  // The better topic has more of the other columns beside it, or else fewer levels.
  const auto merit = [&](std::string_view own) {
    std::ptrdiff_t siblings = 0;
    for (std::size_t other = 0; other < topics_.size(); ++other)
      siblings +=
          other != *column && !topics_[other].empty() && prefix_of(topics_[other], other) == prefix_of(own, *column)
              ? 1
              : 0;
    return std::pair(siblings, -std::ranges::count(own, '/'));
  };
  std::string& holder = topics_[*column];
  if (!holder.empty() && merit(topic) <= merit(holder)) {
    const bool same_depth = merit(topic).second == merit(holder).second;
    return {.rival = same_depth ? holder : ""};
  }
  holder = topic;
  return {column};
}

Schema reading_layout(Schema schema) {
  schema.time = {.name = "@time",
                 .clock = schema.time && schema.time->clock == Clock::elapsed ? Clock::elapsed : Clock::calendar,
                 .date_order = schema.time ? schema.time->date_order : std::nullopt};
  schema.id.reset();
  schema.long_layout = {.tag = "@tag", .values = {"@value"}, .unit = "@unit"};
  return schema;
}

std::optional<std::string> reading_line(const std::string& tag, std::string_view payload, double arrival) {
  std::optional<std::string> value;
  std::string time;
  std::string unit;
  std::string bad_quality;
  if (payload.starts_with('{')) {
    Flattener object;
    if (object.parse(payload)) return std::nullopt;
    for (std::size_t i = 0; i < object.names().size(); ++i) {
      const std::string& name = object.names()[i];
      const std::string& cell = object.cells()[i];
      if (is_quality_key(name)) {
        if (is_bad_quality_cell(name, cell))
          bad_quality = side_beyond_range(cell) != 0 ? cell : fmt::format("bad quality ({})", cell);
      } else if (named_like_time(name) || has_word(name, "timestamp")) {
        if (time.empty() && cell != kNullCell) time = cell;
      } else if (named_like_unit(name)) {
        unit = cell;
      } else if (!value && (named_like_value(name) || fold(name) == fold(tag))) {
        value = cell;
      }
    }
  } else {
    const bool quoted = payload.size() > 1 && payload.starts_with('"') && payload.ends_with('"');
    value = quoted ? payload.substr(1, payload.size() - 2) : payload;
  }
  if (!value) return std::nullopt;
  return fmt::format(R"({{"@tag":{},"@time":{},"@value":{},"@unit":{}}})", json_text(tag),
                     json_text(time.empty() ? fmt::format("{:.6f}", arrival) : time),
                     json_text(bad_quality.empty() ? *value : bad_quality), json_text(unit));
}

std::optional<std::vector<std::string>> array_elements(std::string_view text) try {
  if (!text.starts_with('[') || !text.ends_with(']')) return std::nullopt;
  std::vector<std::string> elements;
  for (const nlohmann::ordered_json& element : parse_json(text)) elements.push_back(element.dump());
  return elements;
} catch (const std::exception&) {
  return std::nullopt;
}

}  // namespace andon::data
