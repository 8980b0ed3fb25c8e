// Sparkplug B over MQTT. A node sends only what changes, and may name it by an alias that only its birth explains. So
// after any missed message, what was known of the node no longer counts.
#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "core/text.hpp"
#include "plant/broker.hpp"
#include "plant/sparkplug_payload.hpp"

namespace andon::plant {
namespace {

constexpr double kRebirthSeconds = 60;  // between two requests to one node
constexpr std::uint64_t kSequenceLength = 256;
constexpr std::size_t kMostMetricsOfNode = 200'000;

std::vector<std::string> levels_of(std::string_view path) {
  std::vector<std::string> levels;
  for (const auto& level : std::views::split(path, '/')) levels.emplace_back(level.begin(), level.end());
  return levels;
}

/// An asset's place is GROUP/NODE or GROUP/NODE/DEVICE.
std::string node_of(const AssetConfig& asset) {
  return asset.place.substr(0, asset.place.find('/', asset.place.find('/') + 1));
}

std::string node_topic(const std::string& node, std::string_view type) {
  return fmt::format("spBv1.0/{}/{}{}", node.substr(0, node.find('/')), type, node.substr(node.find('/')));
}

/// The sequence counts the messages of all a node's devices, so an asset needs them all.
std::string node_filter(const AssetConfig& asset) { return node_topic(node_of(asset), "+") + "/#"; }

struct SparkplugDevice {
  bool is_born = false;
  bool is_dead = false;
  bool has_unknown_metrics = false;
  std::map<std::uint64_t, std::string> names;  // by alias
  std::map<std::string, std::uint32_t> datatypes;
  std::set<std::string> reported;  // since a message was missed
};

struct SparkplugNode {
  bool is_dead = false;
  std::optional<std::uint64_t> birth_number;  // its bdSeq
  std::optional<std::uint64_t> sequence;
  std::map<std::string, SparkplugDevice> devices;  // by place, which includes the node's own
};

std::optional<std::uint64_t> birth_number_in(const SparkplugPayload& payload) {
  const auto found = std::ranges::find(payload.metrics, "bdSeq", &SparkplugMetric::name);
  return found == payload.metrics.end() ? std::nullopt : found->bits;
}

class SparkplugCollector final : public BrokerCollector {
 public:
  SparkplugCollector(const MqttAddress& address, bool asks_for_rebirth, Inbox& inbox, const Context& ctx)
      : BrokerCollector(address, inbox, ctx), asks_for_rebirth_(asks_for_rebirth) {}

 private:
  struct Decoded {
    Point point;
    std::vector<Reading> historical;
    std::size_t unknown = 0;
  };

  std::string filter_of(const AssetConfig& asset) const override { return node_filter(asset); }
  void on_connection() override { nodes_.clear(); }

  std::string trouble_of(const AssetConfig& asset) override {
    SparkplugNode& node = nodes_[node_of(asset)];
    const SparkplugDevice& device = node.devices[asset.place];
    if (node.is_dead || device.is_dead)
      return fmt::format("The Sparkplug {} is offline.", node.is_dead ? "node" : "device");
    for (const Tag& tag : asset.tags) {
      if (device.is_born && !device.datatypes.contains(tag.address))
        return fmt::format("The Sparkplug birth lacks '{}'.", shortened(tag.address));
    }
    const auto has_reported = [&](const Tag& tag) { return device.reported.contains(tag.address); };
    if (device.is_born ||
        (!asset.tags.empty() && !device.has_unknown_metrics && std::ranges::all_of(asset.tags, has_reported)))
      return "";
    if (double& asked = asked_at_[node_of(asset)]; asks_for_rebirth_ && line::now() - asked >= kRebirthSeconds) {
      asked = line::now();
      subscription_.publish(node_topic(node_of(asset), "NCMD"), sparkplug_rebirth_request(asked));
    }
    return fmt::format("Andon has missed messages of the Sparkplug node, and awaits its next birth.{}",
                       asks_for_rebirth_ ? "" : " Have the node send one, or set request_rebirth.");
  }

  void take(const line::Message& message, const Assets& assets) override {
    const std::vector<std::string> levels = levels_of(message.topic);
    const std::string& type = levels[2];
    const bool is_birth = type == "NBIRTH" || type == "DBIRTH";
    const bool is_death = type == "NDEATH" || type == "DDEATH";
    if (message.retained || !(is_birth || is_death || type == "NDATA" || type == "DDATA")) return;
    const SparkplugPayload payload = sparkplug_payload(message.text);
    const std::string node_name = levels[1] + '/' + levels[3];
    SparkplugNode& node = nodes_[node_name];
    if (type == "NDEATH") {
      if (!node.birth_number || birth_number_in(payload) == node.birth_number) node = {.is_dead = true};
      return;
    }
    if (type == "NBIRTH") node = {.birth_number = birth_number_in(payload)};
    node.is_dead = false;
    follow_sequence(node, payload, message, assets);

    const std::string place = levels.size() > 4 ? node_name + '/' + levels[4] : node_name;
    const auto is_there = [&](const AssetPtr& asset) { return asset->place == place; };
    if (node.devices.size() > kMostMetricsOfNode) node.devices.clear();
    SparkplugDevice& device = node.devices[place];
    if (is_birth || is_death) device = {.is_born = is_birth};
    device.is_dead = is_death;
    Decoded decoded;
    for (const SparkplugMetric& metric : payload.metrics) {
      // A birth gives each value as it is now, however long ago it last changed.
      const double time = payload.time.value_or(message.arrival);
      decode(metric, "", is_birth ? time : metric.time.value_or(time), is_birth, device, decoded);
    }
    if (is_birth) add_dropped_metrics(place, device, payload.time.value_or(message.arrival), decoded);
    device.has_unknown_metrics |= decoded.unknown > 0;
    for (const AssetPtr& asset : assets | std::views::filter(is_there)) hand_over(decoded, *asset);
  }

  /// A metric that a new birth lacks would else keep its last value.
  void add_dropped_metrics(const std::string& place, const SparkplugDevice& device, double time, Decoded& decoded) {
    if (born_with_.size() > kMostMetricsOfNode) born_with_.clear();
    for (const auto& [name, datatype] : std::exchange(born_with_[place], device.datatypes)) {
      if (!device.datatypes.contains(name)) decoded.point.readings.push_back({name, time});
    }
  }

  void follow_sequence(SparkplugNode& node, const SparkplugPayload& payload, const line::Message& message,
                       const Assets& assets) {
    const std::optional<std::uint64_t> before = std::exchange(node.sequence, payload.sequence);
    if (!before || !payload.sequence) return;
    const std::uint64_t missed = (*payload.sequence - *before - 1) % kSequenceLength;
    if (missed == 0) return;
    node.devices.clear();
    for (const AssetPtr& asset : assets)
      inbox_.add_gap(*asset, missed,
                     fmt::format("{} of the Sparkplug node never came, before one on '{}'.", counted(missed, "message"),
                                 shortened(message.topic)));
  }

  static void decode(const SparkplugMetric& metric, const std::string& prefix, double time, bool is_birth,
                     SparkplugDevice& device, Decoded& decoded) {
    std::string name = metric.name.empty() ? "" : prefix + metric.name;
    if (is_birth && metric.alias) device.names[*metric.alias] = name;
    if (name.empty() && metric.alias && device.names.contains(*metric.alias)) name = device.names[*metric.alias];
    if (is_birth) device.datatypes[name] = metric.datatype;
    const std::uint32_t datatype =
        metric.datatype == 0 && device.datatypes.contains(name) ? device.datatypes[name] : metric.datatype;
    if (name.empty() || (metric.bits && datatype == 0)) {
      ++decoded.unknown;
      return;
    }
    for (SparkplugMetric member : metric.members) {
      member.is_good &= metric.is_good;
      member.is_historical |= metric.is_historical;
      decode(member, name + '/', is_birth ? time : member.time.value_or(time), is_birth, device, decoded);
    }
    const bool is_control = name == "bdSeq" || name.starts_with("Node Control/") || name.starts_with("Device Control/");
    if (is_control || !metric.members.empty() || (metric.is_good && !metric.bits && !metric.text)) return;
    Reading reading{name, time, metric.bits ? sparkplug_integer(*metric.bits, datatype) : metric.text};
    if (!metric.is_good) reading.value.reset();
    if (!metric.is_historical && !device.is_born && device.reported.size() < kMostMetricsOfNode)
      device.reported.insert(name);
    (metric.is_historical ? decoded.historical : decoded.point.readings).push_back(std::move(reading));
  }

  /// A backfill is of use only while the watch still waits for its time.
  void hand_over(const Decoded& decoded, const AssetConfig& asset) {
    double& newest = newest_[asset.name];
    Point point = decoded.point;
    std::size_t late = 0;
    for (const Reading& reading : decoded.historical) {
      if (newest > 0 && reading.time >= newest - asset.lateness) {
        point.readings.push_back(reading);
      } else if (asset.tags.empty() || std::ranges::count(asset.tags, reading.tag, &Tag::address) > 0) {
        ++late;
      }
    }
    for (const Reading& reading : point.readings) newest = std::max(newest, reading.time);
    std::ranges::stable_sort(point.readings, {}, &Reading::tag);
    route(point, asset.place, asset);
    inbox_.add_gap(asset, late, "Historical readings came after later ones.");
    inbox_.add_gap(asset, decoded.unknown, "Only a Sparkplug birth that Andon has missed says what some metrics are.");
  }

  bool asks_for_rebirth_;
  std::map<std::string, SparkplugNode> nodes_;                             // by GROUP/NODE
  std::map<std::string, std::map<std::string, std::uint32_t>> born_with_;  // the datatypes of each place's last birth
  std::map<std::string, double> asked_at_;
  std::map<std::string, double> newest_;  // the time of each asset's latest reading
};

class SparkplugSource final : public BrokerSource {
 public:
  explicit SparkplugSource(const ConfigSection& section)
      : BrokerSource(section), asks_for_rebirth_(section.flag("request_rebirth")) {}

  void read_asset(const ConfigSection& section, AssetConfig& asset) const override {
    constexpr const char* kRemedy = "Give GROUP/NODE/DEVICE, or GROUP/NODE for a node's own metrics";
    asset.read.is_by_exception = true;
    asset.place = section.required_text("device", kRemedy);
    const std::vector<std::string> levels = levels_of(asset.place);
    section.require((levels.size() == 2 || levels.size() == 3) && std::ranges::count(levels, "") == 0 &&
                        is_mqtt_topic(asset.place, false),
                    "device", "is no device's name", kRemedy);
  }

  std::unique_ptr<Collector> collector(Inbox& inbox, const Context& ctx) const override {
    return std::make_unique<SparkplugCollector>(address_, asks_for_rebirth_, inbox, ctx);
  }

 private:
  std::string filter_of(const AssetConfig& asset) const override { return node_filter(asset); }

  bool asks_for_rebirth_;
};

}  // namespace

SourceType sparkplug_source() {
  return {.name = "sparkplug",
          .keys = broker_keys({"request_rebirth"}),
          .asset_keys = {"device", "tags"},
          .make = make_source<SparkplugSource>};
}

}  // namespace andon::plant
