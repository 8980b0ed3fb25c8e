// An asset's subscription to a topic. The broker keeps its messages while the watch is away, and it reconnects by
// itself.
#pragma once

#include "line/outage.hpp"
#include "line/redelivery.hpp"

namespace andon::line {

class Subscription {
 public:
  /// Throws ErrorCode::bad_usage for the address. `state_store` and `ctx` outlive it.
  Subscription(const std::string& url, const StateStore& state_store, std::string asset, const Context& ctx);

  /// Waits at most so long for the first message. It leaves out those that were acknowledged before.
  std::vector<MqttMessage> read(double seconds);
  /// Lets the broker forget all that `read` has given.
  void acknowledge();

 private:
  void attempt(const std::function<void()>& work);
  bool has_twin();
  void use_salt(std::string salt);
  void note_trouble(const std::string& trouble);

  MqttAddress address_;
  const StateStore& state_store_;
  std::string asset_;
  const Context& ctx_;
  std::string salt_;  // tells this state's client id from that of another state with the same asset
  std::optional<MqttConnection> connection_;
  double connected_at_ = 0;
  int brief_connections_ = 0;  // in a row
  std::string trouble_;
  Outage outage_;
  RedeliveryFilter redeliveries_{state_store_, asset_};
};

/// Gives why the asset's last subscription gets no messages. It is empty if nothing is known to be wrong.
std::string subscription_trouble(const StateStore& state_store, const std::string& asset);

}  // namespace andon::line
