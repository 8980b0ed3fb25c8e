// One connection to an MQTT 3.1.1 broker, on libmosquitto.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/context.hpp"

struct mosquitto;

namespace andon {

struct MqttAddress {
  /// mqtt://[USER@]HOST[:PORT]/TOPIC, or mqtts. Throws ErrorCode::bad_usage.
  MqttAddress(const std::string& url, bool wildcards);

  std::string host;
  int port = 0;
  bool tls = false;
  std::string user;  // its password is $ANDON_MQTT_PASSWORD
  std::string topic;
};

bool is_mqtt_url(std::string_view text);

struct MqttMessage {
  std::string topic;
  std::string payload;
  bool retained = false;  // the broker replays it as the topic's last known value, however old it is
};

/// Nothing is sent but by `write`, acknowledgements included. So the broker keeps a message until its reader has stored
/// what follows from it. Every method throws ServiceError once the connection is lost.
class MqttConnection {
 public:
  /// With a `session`, the broker keeps messages while that client is away.
  MqttConnection(const MqttAddress& address, const std::string& session, const Context& ctx);
  MqttConnection(const MqttConnection&) = delete;
  MqttConnection& operator=(const MqttConnection&) = delete;

  void subscribe(const std::string& topic);
  void publish(const std::string& topic, std::string_view payload, bool confirmed);
  /// Publications that are not yet sent, or not yet confirmed.
  std::size_t under_way() const { return under_way_; }

  /// Waits at most so long for the first packet.
  std::vector<MqttMessage> read(double seconds);
  void write();

 private:
  void receive(double seconds);
  void check(int status) const;

  std::string name_;
  std::unique_ptr<mosquitto, void (*)(mosquitto*)> client_;
  int answer_ = -1;  // the broker's to the connection
  bool resumed_ = false;
  bool refused_topic_ = false;
  std::size_t packets_ = 0;
  std::size_t under_way_ = 0;
  std::vector<MqttMessage> inbox_;
};

}  // namespace andon
