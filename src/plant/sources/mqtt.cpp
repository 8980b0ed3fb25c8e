// Rows and readings over MQTT, in the forms that `andon watch` takes.
#include "plant/broker.hpp"

namespace andon::plant {
namespace {

class MessageCollector final : public BrokerCollector {
 public:
  using BrokerCollector::BrokerCollector;

 private:
  void take(const line::Message& message, const Assets& assets) override {
    for (const AssetPtr& asset : assets) inbox_.add_message(*asset, message);
  }
};

class MessageSource final : public BrokerSource {
 public:
  using BrokerSource::BrokerSource;

  std::string filter_for_reader(const AssetConfig& asset) const override { return asset.place; }
  std::unique_ptr<Collector> collector(Inbox& inbox, const Context& ctx) const override {
    return std::make_unique<MessageCollector>(address_, inbox, ctx);
  }
};

}  // namespace

SourceType mqtt_source() {
  return {.name = "mqtt", .keys = broker_keys(), .asset_keys = {"topic"}, .make = make_source<MessageSource>};
}

}  // namespace andon::plant
