// A broker sends again each message whose acknowledgement it did not get, and after a kill those can be thousands.
#pragma once

#include "monitor/home.hpp"
#include "services/mqtt.hpp"

namespace andon::monitor {

/// Knows an asset's stored messages by their packet ids and contents.
class RedeliveryFilter {
 public:
  /// `home` outlives it.
  RedeliveryFilter(const Home& home, std::string asset) : db_(home.db()), asset_(std::move(asset)) {}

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

}  // namespace andon::monitor
