// The standard JSON of Kepware's IoT Gateway, over MQTT.
#include "plant/broker.hpp"

namespace andon::plant {

std::vector<Point> kepware_points(std::string_view payload, double arrival) {
  const Json message = json_payload(payload);
  if (!message.is_object() || !message.contains("values") || !message["values"].is_array())
    refuse_payload("it has no list 'values', as Kepware's standard template has");
  const double sent = payload_time(message.value("timestamp", Json()), arrival);
  Point point;
  for (const Json& item : message["values"]) {
    if (!item.is_object() || text_at(item, "/id").empty()) refuse_payload("one of its values has no 'id'");
    const Json quality = item.value("q", Json(true));
    const bool is_good = quality == true || quality == "true";
    point.readings.push_back({item["id"], payload_time(item.value("t", Json()), sent),
                              is_good ? payload_value(item.value("v", Json())) : std::nullopt});
  }
  return {point};
}

SourceType kepware_source() {
  return {.name = "kepware",
          .keys = broker_keys(),
          .asset_keys = {"topic", "tags"},
          .make = [](const ConfigSection& section) { return payload_source(section, kepware_points); }};
}

}  // namespace andon::plant
