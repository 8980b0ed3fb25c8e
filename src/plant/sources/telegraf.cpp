// Telegraf's JSON over MQTT: one metric, or a batch of them.
#include "plant/broker.hpp"

namespace andon::plant {
namespace {

Point telegraf_point(const Json& metric, double arrival) {
  if (!metric.is_object() || !metric.contains("fields") || !metric["fields"].is_object())
    refuse_payload("it has no object 'fields', as Telegraf's JSON has");
  Point point{text_at(metric, "/name")};
  const Json labels = metric.value("tags", Json::object());
  for (const auto& [key, value] : labels.items()) point.labels[key] = payload_value(value).value_or("");
  const double time = payload_time(metric.value("timestamp", Json()), arrival);
  for (const auto& [key, value] : metric["fields"].items()) point.readings.push_back({key, time, payload_value(value)});
  return influx_point(std::move(point));
}

}  // namespace

std::vector<Point> telegraf_points(std::string_view payload, double arrival) {
  const Json message = json_payload(payload);
  if (!message.is_object() || !message.contains("metrics")) return {telegraf_point(message, arrival)};
  std::vector<Point> points;
  for (const Json& metric : message["metrics"]) points.push_back(telegraf_point(metric, arrival));
  return points;
}

SourceType telegraf_source() {
  return {.name = "telegraf",
          .keys = broker_keys(),
          .asset_keys = {"topic", "tags", "match"},
          .make = [](const ConfigSection& section) { return payload_source(section, telegraf_points); }};
}

}  // namespace andon::plant
