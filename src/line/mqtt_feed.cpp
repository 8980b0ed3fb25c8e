#include "line/feed.hpp"
#include "line/state_store.hpp"
#include "line/subscription.hpp"

namespace andon::line {
namespace {

class MqttFeed final : public Feed {
 public:
  MqttFeed(const std::string& url, const StateStore& state_store, const std::string& asset, const Context& ctx)
      : subscription_(url, state_store, asset, ctx) {}

  Progress poll(double seconds, const Take& take) override {
    for (const MqttMessage& message : subscription_.read(seconds))
      take({.topic = message.topic, .text = message.payload, .arrival = now(), .retained = message.retained});
    return Progress::caught_up;
  }

  bool forgets() const override { return true; }
  void acknowledge() override { subscription_.acknowledge(); }

 private:
  Subscription subscription_;
};

}  // namespace

std::unique_ptr<Feed> mqtt_feed(const std::string& url, const StateStore& state_store, const std::string& asset,
                                const Context& ctx) {
  return std::make_unique<MqttFeed>(url, state_store, asset, ctx);
}

}  // namespace andon::line
