// What the sources and the receiver at an MQTT broker share.
#pragma once

#include <unordered_map>

#include "line/subscription.hpp"
#include "plant/inbox.hpp"

namespace andon::plant {

/// Gives the keys that broker_in reads, and these others.
std::vector<std::string> broker_keys(std::vector<std::string> others = {});
MqttAddress broker_in(const ConfigSection& section);

/// The readings that one message has of one machine.
struct Point {
  std::string name;  // of the measurement, if the format has one
  std::map<std::string, std::string> labels;
  std::vector<Reading> readings;
};

/// Keeps one session at the broker for all assets, and hands each message to those whose topic fits.
class BrokerCollector : public Collector {
 public:
  BrokerCollector(const MqttAddress& address, Inbox& inbox, const Context& ctx);

  void follow(const Assets& assets) final;
  void poll() final;
  void acknowledge() final { subscription_.acknowledge(); }

 protected:
  /// Throws ErrorCode::bad_data for a message that cannot be read, which then counts as lost to those assets.
  virtual void take(const line::Message& message, const Assets& assets) = 0;
  virtual std::string filter_of(const AssetConfig& asset) const { return asset.place; }
  /// Is asked twice a second while the subscription works.
  virtual std::string trouble_of(const AssetConfig& /*asset*/) { return ""; }
  /// Is called before the first message of each connection.
  virtual void on_connection() {}

  /// Gives the asset the readings that are its own. `origin` tells the point's sender from others with like readings.
  void route(const Point& point, const std::string& origin, const AssetConfig& asset);

  Inbox& inbox_;
  line::Subscription subscription_;

 private:
  struct Origin {
    std::string name;
    std::size_t rivals = 0;  // the readings of others since its last
  };

  const Assets& assets_on(const std::string& topic);
  void note_connection();
  /// Only its own first message after a break says whether the broker keeps an asset's messages.
  void note_break(const line::Message& message, const Assets& assets);

  Assets assets_;
  std::unordered_map<std::string, Assets> by_topic_;
  std::unordered_map<std::string, std::unordered_map<std::string, Origin>> origins_;  // by asset and column
  std::set<std::string> unaware_of_break_;  // the assets that have had no message since the last
  std::size_t connections_ = 0;
  double troubles_noted_at_ = 0;
};

/// Its assets each have a `topic`.
class BrokerSource : public Source {
 public:
  explicit BrokerSource(const ConfigSection& section) : address_(broker_in(section)) {}

  void read_asset(const ConfigSection& section, AssetConfig& asset) const override;
  std::string check(const Assets& assets, const Context& ctx) const final;

 protected:
  virtual std::string filter_of(const AssetConfig& asset) const { return asset.place; }

  MqttAddress address_;
};

/// Reads a payload, whose readings have their `arrival` as their time unless they have their own. Throws
/// ErrorCode::bad_data.
using PayloadReader = std::vector<Point> (*)(std::string_view payload, double arrival);
/// Gives a source whose every message stands by itself.
std::shared_ptr<const Source> payload_source(const ConfigSection& section, PayloadReader reader);

/// These help a PayloadReader, and throw as it does.
[[noreturn]] void refuse_payload(const std::string& cause);
Json json_payload(std::string_view payload);
double payload_time(const Json& time, double otherwise);
/// Gives a number, a boolean or a text as the reader of files would find it, and nothing for any other value.
std::optional<std::string> payload_value(const Json& value);
/// Names a lone field `value` after its measurement, and obeys the field `Quality` of Telegraf's OPC UA input.
Point influx_point(Point point);

std::vector<Point> kepware_points(std::string_view payload, double arrival);
std::vector<Point> telegraf_points(std::string_view payload, double arrival);
std::vector<Point> line_protocol_points(std::string_view payload, double arrival);

}  // namespace andon::plant
