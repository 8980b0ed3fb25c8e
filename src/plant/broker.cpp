#include "plant/broker.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/parsing.hpp"
#include "core/text.hpp"
#include "data/formats/line_reader.hpp"
#include "data/limits.hpp"

namespace andon::plant {
namespace {

constexpr double kBrokerPollSeconds = 0.1;
constexpr double kTroubleSeconds = 0.5;
constexpr std::size_t kFewMessages = 20;  // which is as many as some brokers send ahead
constexpr double kGatheringSeconds = 0.03;
constexpr std::size_t kMostKnownTopics = 200'000;
constexpr std::size_t kMostRivalReadings = 20;
constexpr std::size_t kMostPayloadBytes = 16 * data::kMebibyte;

class PayloadCollector final : public BrokerCollector {
 public:
  PayloadCollector(const MqttAddress& address, PayloadReader reader, Inbox& inbox, const Context& ctx)
      : BrokerCollector(address, inbox, ctx), reader_(reader) {}

 private:
  void take(const line::Message& message, const Assets& assets) override {
    if (!data::is_utf8(message.text)) refuse_payload("it is not UTF-8");
    for (Point& point : reader_(message.text, message.arrival)) {
      for (Reading& reading : point.readings) reading.is_last_known = message.retained;
      std::ranges::stable_sort(point.readings, {}, &Reading::tag);
      std::string origin = fmt::format("{} {}", message.topic, point.name);
      for (const auto& [key, value] : point.labels) origin += fmt::format(",{}={}", key, value);
      for (const AssetPtr& asset : assets) route(point, origin, *asset);
    }
  }

  PayloadReader reader_;
};

class PayloadSource final : public BrokerSource {
 public:
  PayloadSource(const ConfigSection& section, PayloadReader reader) : BrokerSource(section), reader_(reader) {}

  std::unique_ptr<Collector> collector(Inbox& inbox, const Context& ctx) const override {
    return std::make_unique<PayloadCollector>(address_, reader_, inbox, ctx);
  }

 private:
  PayloadReader reader_;
};

bool is_matched(const Point& point, const AssetConfig& asset) {
  return std::ranges::all_of(asset.match, [&](const auto& wanted) {
    if (wanted.first == "_measurement") return point.name == wanted.second;
    const auto label = point.labels.find(wanted.first);
    return label != point.labels.end() && label->second == wanted.second;
  });
}

}  // namespace

std::vector<std::string> broker_keys(std::vector<std::string> others) {
  others.insert(others.begin(), {"url", "user", "password_env", "password_file", "ca", "certificate", "private_key"});
  return others;
}

MqttAddress broker_in(const ConfigSection& section) {
  constexpr const char* kRemedy = "Give mqtt://HOST[:PORT] or mqtts://HOST[:PORT], without a user or a topic";
  std::string url = section.required_text("url", kRemedy);
  if (url.ends_with('/')) url.pop_back();
  std::optional<MqttAddress> address;
  try {
    address.emplace(url + "/#", true);
  } catch (const Error&) {
    address.reset();
  }
  section.require(address && address->topic == "#" && address->user.empty(), "url", "is no broker's address", kRemedy);
  address->user = section.text("user");
  address->password = section.secret("password");
  section.require(address->password.empty() || !address->user.empty(), "user", "is missing", "A password needs one");
  address->ca_file = section.readable_file("ca");
  address->certificate_file = section.readable_file("certificate");
  address->key_file = section.readable_file("private_key");
  section.require(section.has("certificate") == section.has("private_key"),
                  section.has("certificate") ? "private_key" : "certificate", "is missing",
                  "A client needs both files");
  section.require(address->tls || !(section.has("ca") || section.has("certificate")), "url", "does not use TLS",
                  "Certificates need mqtts://");
  return *address;
}

BrokerCollector::BrokerCollector(const MqttAddress& address, Inbox& inbox, const Context& ctx)
    : inbox_(inbox), subscription_(address, inbox.state_store(), '/' + inbox.source(), ctx) {}

void BrokerCollector::follow(const Assets& assets) {
  std::set<std::string_view> before;
  for (const AssetPtr& asset : assets_) before.insert(asset->name);
  for (const AssetPtr& asset : assets) {
    if (!before.empty() && !before.contains(asset->name)) unaware_of_break_.insert(asset->name);  // it may be back
  }
  assets_ = assets;
  by_topic_.clear();
  origins_.clear();
  std::set<std::string> filters;
  for (const AssetPtr& asset : assets) filters.insert(filter_of(*asset));
  subscription_.set_topics(std::move(filters));
}

const Assets& BrokerCollector::assets_on(const std::string& topic) {
  if (by_topic_.size() > kMostKnownTopics) by_topic_.clear();
  const auto [entry, is_new] = by_topic_.try_emplace(topic);
  if (is_new) {
    std::ranges::copy_if(assets_, std::back_inserter(entry->second),
                         [&](const AssetPtr& asset) { return matches_topic_filter(filter_of(*asset), topic); });
  }
  return entry->second;
}

void BrokerCollector::note_connection() {
  if (std::exchange(connections_, subscription_.connections()) != subscription_.connections()) on_connection();
}

void BrokerCollector::note_break(const line::Message& message, const Assets& assets) {
  if (message.follows_break) {
    for (const AssetPtr& asset : assets_) unaware_of_break_.insert(asset->name);
  }
  for (const AssetPtr& asset : assets) {
    if (!message.retained && unaware_of_break_.erase(asset->name) > 0) inbox_.add_break(*asset, message.is_kept);
  }
}

void BrokerCollector::poll() {
  std::size_t count = 0;
  subscription_.poll(kBrokerPollSeconds, [&](const line::Message& message) {
    ++count;
    note_connection();
    const Assets& assets = assets_on(std::string(message.topic));
    note_break(message, assets);
    try {
      if (message.text.size() > kMostPayloadBytes)
        refuse_payload(fmt::format("it has over {} MB", kMostPayloadBytes / data::kMebibyte));
      if (!assets.empty()) take(message, assets);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::bad_data) throw;
      for (const AssetPtr& asset : assets)
        inbox_.add_loss(*asset, message.retained ? 0 : 1, fmt::format("A message on '{}'", shortened(message.topic)),
                        error.what());
    }
  });
  note_connection();
  if (line::now() - troubles_noted_at_ >= kTroubleSeconds) {
    troubles_noted_at_ = line::now();
    for (const AssetPtr& asset : assets_) {
      const std::string trouble = subscription_.trouble_of(filter_of(*asset));
      if (!trouble.empty() || subscription_.is_subscribed())
        inbox_.set_trouble(asset->name, trouble.empty() ? trouble_of(*asset) : trouble);
    }
  }
  if (count > 0 && count < kFewMessages) line::pause(kGatheringSeconds);  // so that one transaction stores many
}

/// The point's readings are sorted by their tags.
void BrokerCollector::route(const Point& point, const std::string& origin, const AssetConfig& asset) {
  if (!is_matched(point, asset)) return;
  std::vector<Reading> own = asset.tags.empty() ? point.readings : std::vector<Reading>();
  for (const Tag& tag : asset.tags) {
    const bool is_qualified = !point.name.empty() && tag.address.starts_with(point.name + '.');
    std::string wanted = tag.address.substr(is_qualified ? point.name.size() + 1 : 0);
    if (wanted == "value" && point.readings.size() == 1 && point.readings[0].tag == point.name) wanted = point.name;
    for (const Reading& reading : std::ranges::equal_range(point.readings, wanted, {}, &Reading::tag))
      own.emplace_back(reading).tag = tag.column;
  }
  auto& origins = origins_[asset.name];
  std::string rival;
  const std::size_t mixed = std::erase_if(own, [&](const Reading& reading) {
    if (reading.tag.empty() || reading.is_last_known || origins.size() > data::kMaxColumns) return false;
    Origin& first = origins.try_emplace(reading.tag, Origin{origin}).first->second;
    // A sender that has only been renamed takes over.
    if (first.name == origin || ++first.rivals > kMostRivalReadings) first = {origin};
    if (first.name != origin) rival = first.name;
    return first.name != origin;
  });
  std::erase_if(own, [](const Reading& reading) { return reading.tag.empty(); });
  if (mixed > 0) {
    inbox_.add_loss(
        asset, mixed, fmt::format("A reading of '{}'", shortened(origin)),
        fmt::format("its sensor also comes from '{}'. Narrow the asset's topic, or give it `match` or `tags`.",
                    shortened(rival)));
  }
  std::ranges::stable_sort(own, {}, &Reading::time);
  inbox_.add_readings(asset, own);
}

void BrokerSource::read_asset(const ConfigSection& section, AssetConfig& asset) const {
  asset.place = section.required_text("topic", "Name the topic on which its readings come");
  section.require(is_mqtt_topic(asset.place, true), "topic", "is no valid topic",
                  "+ and # stand for whole levels, and # comes last");
}

std::string BrokerSource::check(const Assets& assets, const Context& ctx) const {
  constexpr double kAnswerSeconds = 10;
  MqttConnection connection(address_, "", ctx);
  for (const AssetPtr& asset : assets) connection.subscribe(filter_of(*asset));
  for (const double end = line::now() + kAnswerSeconds; !assets.empty() && !connection.is_subscribed();) {
    if (line::now() > end) throw ServiceError("The broker does not answer the subscriptions.");
    connection.write();
    connection.read(kBrokerPollSeconds);
  }
  for (const auto& [topic, reason] : connection.refused_topics())
    throw ServiceError(fmt::format("The broker refuses the subscription to '{}': {}.", shortened(topic), reason));
  return fmt::format("{}:{} takes {}", address_.host, address_.port, counted(assets.size(), "subscription"));
}

std::shared_ptr<const Source> payload_source(const ConfigSection& section, PayloadReader reader) {
  return std::make_shared<PayloadSource>(section, reader);
}

void refuse_payload(const std::string& cause) { throw Error(ErrorCode::bad_data, cause, ""); }

Json json_payload(std::string_view payload) try { return parse_json(payload); } catch (const std::exception& error) {
  refuse_payload("it is not JSON: " + cause_of(error));
}

double payload_time(const Json& time, double otherwise) {
  if (time.is_null()) return otherwise;
  const std::optional<double> seconds = time_in(time.is_string() ? time.get<std::string>() : compact(time));
  if (!seconds) refuse_payload(fmt::format("{} is no time from 1990 to 2100", shortened(compact(time), 40)));
  return *seconds;
}

std::optional<std::string> payload_value(const Json& value) {
  if (value.is_string()) return value.get<std::string>();
  if (value.is_boolean()) return value == true ? "1" : "0";
  return value.is_number() ? std::optional(compact(value)) : std::nullopt;
}

Point influx_point(Point point) {
  const auto quality = std::ranges::find(point.readings, "Quality", &Reading::tag);
  // It ends in OPC UA's status code, whose two highest bits are 0 where it is good.
  if (const std::size_t at =
          quality == point.readings.end() ? std::string::npos : quality->value.value_or("").rfind("(0x");
      at != std::string::npos) {
    const bool is_good = std::strtoull(quality->value->c_str() + at + 1, nullptr, 16) >> 30U == 0;
    point.readings.erase(quality);
    for (Reading& reading : point.readings) reading.value = is_good ? reading.value : std::nullopt;
  }
  if (point.readings.size() == 1 && point.readings[0].tag == "value") point.readings[0].tag = point.name;
  return point;
}

}  // namespace andon::plant
