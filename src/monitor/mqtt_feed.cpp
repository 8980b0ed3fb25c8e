#include <ranges>

#include "core/hash.hpp"
#include "core/text.hpp"
#include "monitor/feed.hpp"
#include "monitor/outage.hpp"
#include "services/mqtt.hpp"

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
  MqttFeed(const std::string& url, const std::string& asset, const Context& ctx)
      : address_(url, true), session_("andon" + sha256(asset + '\n' + address_.topic).substr(0, 18)), ctx_(ctx) {}

  bool poll(double seconds, const Take& take) override {
    std::vector<MqttMessage> messages;
    attempt([&] {
      if (!connection_ && outage_.may_try()) {
        connection_.emplace(address_, session_, ctx_);
        connection_->subscribe(address_.topic);
        outage_.over("The source's broker is back.", ctx_);
      }
      if (connection_) messages = connection_->read(seconds);
    });
    for (const MqttMessage& message : messages) take_payload(message, take);
    if (!connection_) pause(seconds / 2);
    return true;
  }

  bool forgets() const override { return true; }
  void acknowledge() override {
    if (connection_) attempt([&] { connection_->write(); });
  }

 private:
  void attempt(const std::function<void()>& work) {
    try {
      work();
    } catch (const ServiceError& error) {
      connection_.reset();
      outage_.failed(error.what(), ctx_);
    }
  }

  MqttAddress address_;
  std::string session_;  // 23 characters, which every broker takes
  const Context& ctx_;
  std::optional<MqttConnection> connection_;
  Outage outage_;
};

}  // namespace

std::unique_ptr<Feed> mqtt_feed(const std::string& url, const std::string& asset, const Context& ctx) {
  return std::make_unique<MqttFeed>(url, asset, ctx);
}

}  // namespace andon::monitor
