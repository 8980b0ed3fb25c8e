// Takes an asset's stored events to a broker or a webhook, in order and at least once. Scores go along if they can.
#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "monitor/outage.hpp"
#include "services/mqtt.hpp"

namespace andon::monitor {

/// Inside a transaction.
void post(const Home& home, const std::string& asset, const Json& event);
std::size_t undelivered(const Home& home, const std::string& asset);

class Courier {
 public:
  /// Throws ErrorCode::bad_usage for the address. `ctx` may be called from the courier's thread.
  Courier(const std::string& url, const Home& home, std::string asset, const Context& ctx);

  /// Also tells it of new events. The scores are JSON Lines, and are dropped while the receiver is away.
  void hand_over(std::string_view scores);
  bool has_scores() const;

 private:
  void work(const std::stop_token& stop);
  /// Whether there may be more.
  bool deliver(std::string_view scores, const Context& ctx);
  void publish(const std::vector<Database::Row>& events, std::string_view scores, const Context& ctx);
  void call(const std::string& json, const Context& ctx) const;
  void strike(const std::string& serial) const;

  std::string url_;
  std::optional<MqttAddress> broker_;
  std::string token_;
  Home home_;
  std::string asset_;
  Context ctx_;
  std::optional<MqttConnection> connection_;
  Outage outage_;

  mutable std::mutex mutex_;
  std::condition_variable_any wake_;
  bool called_ = true;
  bool sending_scores_ = false;
  std::string scores_;
  std::jthread thread_;
};

}  // namespace andon::monitor
