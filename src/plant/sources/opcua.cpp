// An OPC UA server, through assets/bridges/opcua.py. An asset's position is the time of each node's latest reading. A
// new bridge reads the server's history from there, so one mechanism serves a restart, an outage and a crash.
#include <fmt/core.h>

#include <algorithm>
#include <regex>

#include "core/text.hpp"
#include "data/cells/stamp.hpp"
#include "plant/bridge.hpp"
#include "plant/inbox.hpp"
#include "services/http.hpp"

namespace andon::plant {
namespace {

constexpr const char* kOpcUaScript = "opcua.py";
constexpr double kUsualHistoryDays = 90;

/// The bridge gives each as its node, its time, its value or null, and whether it is only the last known.
std::vector<Reading> readings_in(const Json& message, const AssetConfig& asset) {
  std::vector<Reading> readings;
  for (const Json& own : list_at(message, "/readings")) {
    for (const Tag& tag : asset.tags) {
      if (tag.address == own[0].get_ref<const std::string&>())
        readings.push_back(
            {tag.column, own[1], own[2].is_null() ? std::nullopt : std::optional(own[2].get<std::string>()), own[3]});
    }
  }
  return readings;
}

Json nodes_of(const AssetConfig& asset) {
  Json nodes = Json::array();
  for (const Tag& tag : asset.tags) nodes.push_back(tag.address);
  return nodes;
}

class OpcUaCollector final : public Collector {
 public:
  OpcUaCollector(const std::string& python, const Json& request, Inbox& inbox, const Context& ctx)
      : bridge_(kOpcUaScript, python, request), inbox_(inbox), ctx_(ctx) {}

  void follow(const Assets& assets) override {
    followed_.clear();
    Json wanted = Json::object();
    for (const AssetPtr& asset : assets) {
      const Json stored = inbox_.position(*asset);
      Json& position = wanted[asset->name];
      for (const Tag& tag : asset->tags) {
        // A tag that is added later starts from its current value.
        const Json start = asset->start && stored.is_null() ? Json(*asset->start - 0.001) : Json();
        position[tag.address] = stored.contains(tag.address) ? stored[tag.address] : start;
      }
      followed_[asset->name] = {asset, position};
    }
    bridge_.send(wanted);
  }

  void poll() override {
    for (const Json& message : bridge_.receive(0.1)) {
      is_connected_ = true;
      const auto found = followed_.find(text_at(message, "/asset"));
      if (found == followed_.end()) continue;
      auto& [asset, position] = found->second;
      if (message.contains("warning")) ctx_.warn(message["warning"]);
      if (message.contains("trouble")) inbox_.set_trouble(asset->name, message["trouble"]);
      inbox_.add_gap(*asset, count_at(message, "/lost"), "The server's queue for a node has overflowed.");
      if (message.contains("break_is_kept")) inbox_.add_break(*asset, message["break_is_kept"]);
      if (!message.contains("readings")) continue;
      inbox_.add_readings(*asset, readings_in(message, *asset));
      for (const Json& reading : message["readings"]) position[reading[0].get<std::string>()] = reading[1];
      inbox_.set_position(*asset, position);
    }
  }

  bool is_connected() const override { return is_connected_; }

 private:
  Bridge bridge_;
  Inbox& inbox_;
  const Context& ctx_;
  std::map<std::string, std::pair<AssetPtr, Json>> followed_;
  bool is_connected_ = false;
};

class OpcUaSource final : public Source {
 public:
  explicit OpcUaSource(const ConfigSection& section) : python_(section.path("python")) {
    static const std::regex form(
        R"(opc\.tcp://(?:\[([0-9A-Fa-f:]{2,45})\]|([\w.-]{1,253}))(?::\d{1,5})?(/[^@]{0,500})?)");
    const std::string url = section.text("url");
    std::smatch parts;
    section.require(std::regex_match(url, parts, form), "url", "is no OPC UA server's address",
                    "Give opc.tcp://HOST:PORT, without a user");
    const bool is_local = is_loopback(parts[1].matched ? parts[1] : parts[2]);
    const std::vector<std::string> modes{"none", "sign", "encrypt"};
    const std::vector<std::string> policies{"Basic256Sha256", "Aes128_Sha256_RsaOaep", "Aes256_Sha256_RsaPss"};
    const std::string& mode = modes[section.choice("security", modes, is_local && !section.has("certificate") ? 0 : 2)];
    settings_ = {{"url", url},
                 {"security", mode},
                 {"policy", policies[section.choice("policy", policies, 0)]},
                 {"user", section.text("user")},
                 {"password", section.secret("password")},
                 {"sampling", section.number("sampling", 0.01, 3600).value_or(1)},
                 {"lag", section.number("lag", 0, 3600).value_or(1)}};
    for (const char* key : {"certificate", "private_key", "server_certificate"}) {
      settings_[key] = section.readable_file(key);
      section.require(
          mode == "none" || section.has(key), key, "is missing",
          "A secure connection needs certificate, private_key and server_certificate. Or give security = \"none\"");
    }
    const bool has_password = !text_at(settings_, "/password").empty();
    section.require(!has_password || section.has("user"), "user", "is missing", "A password needs one");
    section.require(!has_password || mode == "encrypt" || is_local, "security", "could send the password in the clear",
                    "Give \"encrypt\"");
  }

  void read_asset(const ConfigSection& section, AssetConfig& asset) const override {
    asset.read.is_by_exception = true;
    section.require(!asset.tags.empty(), "tags", "is missing",
                    "Give each sensor's node, as in Flow = \"ns=2;s=Pump.Flow\"");
    static const std::regex form(R"((ns=\d{1,5};|nsu=[^;]{1,500};)?(i=\d{1,10}$|[sgb]=.))");
    for (const Tag& tag : asset.tags) {
      section.require(std::regex_search(tag.address, form, std::regex_constants::match_continuous), "tags",
                      fmt::format("gives no node for '{}'", shortened(tag.column)),
                      "A node reads ns=2;s=Pump.Flow or ns=2;i=5");
    }
  }

  std::string check(const Assets& assets, const Context& ctx) const override {
    Json nodes = Json::object();
    for (const AssetPtr& asset : assets) nodes[asset->name] = nodes_of(*asset);
    std::string found;
    Bridge(kOpcUaScript, python_, request({{"command", "check"}, {"assets", nodes}}))
        .finish([&](const Json& message) { found += text_at(message, "/found"); }, ctx);
    return found;
  }

  std::unique_ptr<Collector> collector(Inbox& inbox, const Context& ctx) const override {
    return std::make_unique<OpcUaCollector>(python_, request({{"command", "follow"}}), inbox, ctx);
  }

  void write_history(const AssetConfig& asset, const Period& period, std::ostream& out,
                     const Context& ctx) const override {
    const double to = std::isinf(period.to) ? line::now() + data::kSecondsPerDay : period.to;
    const double from =
        std::isinf(period.from) ? std::min(to, line::now()) - kUsualHistoryDays * data::kSecondsPerDay : period.from;
    write_readings_header(out);
    Bridge(kOpcUaScript, python_,
           request({{"command", "history"}, {"nodes", nodes_of(asset)}, {"from", from}, {"to", to}}))
        .finish(
            [&](const Json& message) {
              ctx.progress("Fetching the history of " + asset.name);
              for (const Reading& reading : readings_in(message, asset)) write_reading(out, reading);
            },
            ctx);
  }

  std::vector<Tag> list_tags(const std::string& place, const Context& ctx) const override {
    std::vector<Tag> tags;
    Bridge(kOpcUaScript, python_, request({{"command", "tags"}, {"below", place}, {"most", kMostListedTags}}))
        .finish(
            [&](const Json& message) {
              if (message.contains("node")) tags.push_back({message["name"], message["node"]});
            },
            ctx);
    return tags;
  }

 private:
  Json request(Json own) const {
    own.update(settings_);
    return own;
  }

  std::string python_;
  Json settings_;
};

}  // namespace

SourceType opcua_source() {
  return {.name = "opcua",
          .keys = {"url", "security", "policy", "certificate", "private_key", "server_certificate", "user",
                   "password_env", "password_file", "sampling", "lag", "python"},
          .asset_keys = {"tags", "start"},
          .make = make_source<OpcUaSource>,
          .has_history = true};
}

}  // namespace andon::plant
