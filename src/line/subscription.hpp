// An asset's subscription to a topic. The broker keeps its messages while the watch is away, and it reconnects by
// itself.
#pragma once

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

}  // namespace andon::line
