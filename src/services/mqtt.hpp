// One connection to an MQTT broker, on libmosquitto. It speaks MQTT 5, or 3.1.1 to a broker that lacks it.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/context.hpp"

struct mosquitto;

namespace andon {

struct MqttAddress {
  /// Parses mqtt://[USER@]HOST[:PORT]/TOPIC, or the same with mqtts, whose USER may be percent-encoded. The password
  /// and the files of TLS come from the environment. Throws ErrorCode::bad_usage.
  MqttAddress(const std::string& url, bool wildcards);

  std::string host;
  int port = 0;
  bool tls = false;
  std::string user;
  std::string topic;
  std::string password;
  std::string ca_file;           // in place of the system's certificates
  std::string certificate_file;  // these two are the client's own
  std::string key_file;
};

bool is_mqtt_url(std::string_view text);
bool is_mqtt_topic(const std::string& topic, bool wildcards);
bool matches_topic_filter(const std::string& filter, const std::string& topic);

struct MqttMessage {
  std::string topic;
  std::string payload;
  bool retained = false;  // the broker replays it as the topic's last known value, however old it is
  int packet_id = 0;      // the same when the broker sends it again; 0 at QoS 0, which is never sent again
};

/// Nothing is sent but by `write`, acknowledgements included. So the broker keeps a message until its reader has stored
/// what follows from it. Every method throws ServiceError once the connection is lost.
class MqttConnection {
 public:
  /// With a `session`, the broker keeps messages while that client is away.
  MqttConnection(const MqttAddress& address, const std::string& session, const Context& ctx);
  MqttConnection(const MqttConnection&) = delete;
  MqttConnection& operator=(const MqttConnection&) = delete;

  /// A later `read` throws if the broker refuses every topic.
  void subscribe(const std::string& topic);
  void unsubscribe(const std::string& topic);
  /// Gives the broker's reason for each topic that it has refused.
  const std::map<std::string, std::string>& refused_topics() const { return refused_topics_; }
  bool has_resumed_session() const { return resumed_; }
  /// Says whether the broker has answered for every topic, and granted one.
  bool is_subscribed() const { return subscribed_ && unanswered_topics_.empty(); }
  /// Says whether the broker ended the connection because another client came with the same session.
  bool was_taken_over() const;

  void publish(const std::string& topic, std::string_view payload, bool confirmed);
  /// Publications that are not yet sent, or not yet confirmed.
  std::size_t under_way() const { return under_way_; }
  /// Says why the broker refused a publication since the last call. It is empty if it refused none.
  std::string take_refusal() { return std::exchange(refusal_, ""); }
  /// MQTT 3.1.1 has no way to refuse a publication, and confirms even one that it drops.
  bool tells_of_refusals() const { return has_reason_codes_; }

  /// Waits at most so long for the first packet.
  std::vector<MqttMessage> read(double seconds);
  void write();

 private:
  /// Returns false if the broker may lack MQTT 5.
  bool connect(const MqttAddress& address, const std::string& session, bool version_5, const Context& ctx);
  void set_callbacks();
  void receive(double seconds);
  void check(int status) const;

  std::string name_;
  std::unique_ptr<mosquitto, void (*)(mosquitto*)> client_;
  bool has_reason_codes_ = false;
  int answer_ = -1;  // these two are the broker's codes, for the connection and the disconnection
  int farewell_ = 0;
  std::map<int, std::string> unanswered_topics_;  // by packet id
  std::map<std::string, std::string> refused_topics_;
  bool resumed_ = false;
  bool subscribed_ = false;
  std::string refusal_;
  std::size_t packets_ = 0;
  std::size_t under_way_ = 0;
  std::vector<MqttMessage> inbox_;
};

}  // namespace andon
