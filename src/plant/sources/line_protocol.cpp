// InfluxDB's line protocol over MQTT, which is what Telegraf sends by default.
#include <fmt/core.h>

#include <charconv>

#include "core/text.hpp"
#include "data/cells/words.hpp"
#include "plant/broker.hpp"

namespace andon::plant {
namespace {

class LineProtocolParser {
 public:
  explicit LineProtocolParser(std::string_view text) : rest_(text) {}

  std::vector<Point> points(double arrival) {
    std::vector<Point> points;
    while (skip_blanks(" \t\r\n"), !rest_.empty()) {
      if (rest_.starts_with('#')) {
        word("\n", "");
      } else {
        points.push_back(point(arrival));
      }
    }
    return points;
  }

 private:
  Point point(double arrival) {
    Point point{word(", \r\n", ", ")};
    while (takes(',')) {
      const std::string name = key();
      point.labels[name] = word(", \r\n", ",= ");
    }
    skip_blanks(" ");
    do {
      std::string name = key();
      point.readings.push_back({std::move(name), 0, value()});
    } while (takes(','));
    const std::string stamp(trim(word("\n", "")));
    const double time = payload_time(stamp.empty() ? Json() : Json(stamp), arrival);
    for (Reading& reading : point.readings) reading.time = time;
    return influx_point(std::move(point));
  }

  std::string key() {
    std::string name = word(",= \r\n", ",= ");
    if (name.empty() || !takes('=')) refuse_payload("it is not line protocol, which reads `pump flow=41.5`");
    return name;
  }

  std::string value() {
    if (takes('"')) {
      std::string text = word("\"", "\"\\");
      if (!takes('"')) refuse_payload("a text in it has no closing quote");
      return text;
    }
    std::string text = word(", \r\n", "");
    if (!text.empty() && data::listed(text, "t T true True TRUE")) return "1";
    if (!text.empty() && data::listed(text, "f F false False FALSE")) return "0";
    if (text.ends_with('i') || text.ends_with('u')) text.pop_back();
    double number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc() || end != text.data() + text.size())
      refuse_payload(fmt::format("'{}' is no value", shortened(text, 40)));
    return text;
  }

  /// Reads up to one of `ends`. A backslash is dropped only before one of `escaped`.
  std::string word(std::string_view ends, std::string_view escaped) {
    std::string text;
    for (; !rest_.empty() && ends.find(rest_[0]) == std::string_view::npos; rest_.remove_prefix(1)) {
      if (rest_.size() > 1 && rest_[0] == '\\' && escaped.find(rest_[1]) != std::string_view::npos)
        rest_.remove_prefix(1);
      text += rest_[0];
    }
    return text;
  }

  bool takes(char c) {
    const bool is_next = rest_.starts_with(c);
    rest_.remove_prefix(is_next ? 1 : 0);
    return is_next;
  }

  void skip_blanks(std::string_view blanks) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(blanks), rest_.size()));
  }

  std::string_view rest_;
};

}  // namespace

std::vector<Point> line_protocol_points(std::string_view payload, double arrival) {
  return LineProtocolParser(payload).points(arrival);
}

SourceType line_protocol_source() {
  return {.name = "line_protocol",
          .keys = broker_keys(),
          .asset_keys = {"topic", "tags", "match"},
          .make = [](const ConfigSection& section) { return payload_source(section, line_protocol_points); }};
}

}  // namespace andon::plant
