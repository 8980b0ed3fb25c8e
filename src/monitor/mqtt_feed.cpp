#include <ranges>

#include "core/text.hpp"
#include "monitor/feed.hpp"
#include "monitor/subscription.hpp"

namespace andon::monitor {
namespace {

/// A payload may be one object over several lines, or a row to a line.
void take_payload(const MqttMessage& message, const Feed::Take& take) {
  const double arrival = now();
  const std::string_view payload = trim(message.payload);
  if (payload.starts_with('{') && payload.find("\n{") == payload.npos) return take({message.topic, payload, arrival});
  for (const auto& part : std::views::split(payload, '\n')) {
    const std::string_view line(part.begin(), part.end());
    take({message.topic, line.ends_with('\r') ? line.substr(0, line.size() - 1) : line, arrival});
  }
}

class MqttFeed final : public Feed {
 public:
  MqttFeed(const std::string& url, const Home& home, const std::string& asset, const Context& ctx)
      : subscription_(url, home, asset, ctx) {}

  bool poll(double seconds, const Take& take) override {
    for (const MqttMessage& message : subscription_.read(seconds)) take_payload(message, take);
    return true;
  }

  bool forgets() const override { return true; }
  void acknowledge() override { subscription_.acknowledge(); }

 private:
  Subscription subscription_;
};

}  // namespace

std::unique_ptr<Feed> mqtt_feed(const std::string& url, const Home& home, const std::string& asset,
                                const Context& ctx) {
  return std::make_unique<MqttFeed>(url, home, asset, ctx);
}

}  // namespace andon::monitor
