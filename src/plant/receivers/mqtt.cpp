// An MQTT broker, which gets events and cases on TOPIC/events, and scores on TOPIC/scores.
#include <fmt/core.h>

#include <ranges>

#include "core/text.hpp"
#include "plant/broker.hpp"
#include "plant/receiver_type.hpp"

namespace andon::plant {
namespace {

constexpr double kConfirmationSeconds = 10;

class BrokerReceiver final : public line::Receiver {
 public:
  explicit BrokerReceiver(const std::string& url) : address_(url, false) {}
  explicit BrokerReceiver(const ConfigSection& section) : address_(broker_in(section)) {
    address_.topic = section.required_text("topic", "Name the topic under which Andon publishes");
    section.require(is_mqtt_topic(address_.topic, false), "topic", "is no valid topic", "Leave out + and #");
  }

  line::Refusal send(const std::string& body, bool is_scores, const Context& ctx) override try {
    idle();
    if (!connection_) connect(ctx);
    if (is_scores) {
      for (const auto& score : std::views::split(trim(body), '\n'))
        connection_->publish(address_.topic + "/scores", {score.begin(), score.end()}, false);
    } else {
      connection_->publish(address_.topic + "/events", body, true);
    }
    for (const double deadline = line::now() + kConfirmationSeconds; connection_->under_way() > 0;) {
      ctx.throw_if_cancelled();
      if (line::now() > deadline) throw ServiceError("The receiving broker confirms nothing.");
      connection_->write();
      if (connection_->under_way() > 0) connection_->read(0.02);
    }
    const std::string reason = connection_->take_refusal();
    if (reason.empty()) return {};
    return {fmt::format("The broker at {}:{} refuses a message on '{}': {}.", address_.host, address_.port,
                        address_.topic, reason)};
  } catch (...) {
    connection_.reset();
    throw;
  }

  void idle() override try {
    if (!connection_) return;
    connection_->read(0);
    connection_->write();
  } catch (const ServiceError&) {
    connection_.reset();
  }

  std::string check(const Context& ctx) override {
    connect(ctx);
    return fmt::format("{}:{} takes a connection", address_.host, address_.port);
  }

 private:
  void connect(const Context& ctx) {
    connection_.emplace(address_, "", ctx);
    if (connection_->tells_of_refusals() || std::exchange(has_warned_, true)) return;
    ctx.warn(
        "The receiving broker lacks MQTT 5, and so confirms even an event that its access rules drop. Check that "
        "the first event arrives.");
  }

  MqttAddress address_;
  std::optional<MqttConnection> connection_;
  bool has_warned_ = false;
};

}  // namespace

std::shared_ptr<line::Receiver> mqtt_receiver_at(const std::string& url) {
  return std::make_shared<BrokerReceiver>(url);
}

ReceiverType mqtt_receiver() {
  return {"mqtt", Audience::programs, broker_keys({"topic", "scores"}), make_receiver<BrokerReceiver>};
}

}  // namespace andon::plant
