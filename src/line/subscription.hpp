// A session at a broker, of one watch or of a source that many share. The broker keeps its messages while Andon is
// away, and it reconnects by itself.
#pragma once

#include <set>

#include "line/feed.hpp"
#include "line/outage.hpp"
#include "line/state_store.hpp"
#include "services/mqtt.hpp"

namespace andon::line {

/// A broker sends again each message whose acknowledgement it did not get, and after a kill those can be thousands.
/// This knows an asset's stored messages by their packet ids and contents.
class RedeliveryFilter {
 public:
  /// `state_store` outlives it.
  RedeliveryFilter(const StateStore& state_store, std::string asset)
      : db_(state_store.db()), asset_(std::move(asset)) {}

  void connected(bool has_resumed_session);
  /// Takes the messages in order. Those that come again come before any new one.
  bool is_redelivered(const MqttMessage& message);
  /// Call this once the outcome of the new messages is stored.
  void store();

 private:
  const Database& db_;
  std::string asset_;
  bool expects_old_ = false;
  Json unstored_ = Json::array();  // pairs of a packet id and a digest
};

class Subscription final : public Feed {
 public:
  /// It subscribes to the address's topic. `asset` names the session in `state_store`, which outlives it, as `ctx`
  /// does.
  Subscription(MqttAddress address, const StateStore& state_store, std::string asset, const Context& ctx);

  /// It leaves out the messages that were acknowledged before.
  Progress poll(double seconds, const Take& take) override;
  bool forgets() const override { return true; }
  void acknowledge() override;

  /// Subscribes to these instead, without a break in the connection.
  void set_topics(std::set<std::string> topics);
  bool is_subscribed() const { return connection_ && connection_->is_subscribed(); }
  /// Says why the topic's messages do not come. It is empty if nothing is known to be wrong.
  std::string trouble_of(const std::string& topic) const;
  /// Counts the connections so far. Between two of them, the broker keeps no message of QoS 0.
  std::size_t connections() const { return connections_; }
  /// Sends it unconfirmed with the next acknowledgement, if there is a connection.
  void publish(const std::string& topic, std::string_view payload);

 private:
  void attempt(const std::function<void()>& work);
  bool has_twin();
  void use_salt(std::string salt);
  void note_trouble(const std::string& trouble);

  MqttAddress address_;
  std::set<std::string> topics_;
  const StateStore& state_store_;
  std::string asset_;
  const Context& ctx_;
  std::string salt_;  // tells this state's client id from that of another state with the same asset
  std::optional<MqttConnection> connection_;
  std::size_t connections_ = 0;
  bool has_had_session_ = false;
  bool has_break_ = false;         // that no message has followed yet
  bool has_lost_session_ = false;  // in the last break
  double connected_at_ = 0;
  int brief_connections_ = 0;  // in a row
  std::string trouble_;
  Outage outage_;
  RedeliveryFilter redeliveries_{state_store_, asset_};
};

}  // namespace andon::line
