#include "plant/config.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "core/text.hpp"
#include "line/board.hpp"
#include "services/http.hpp"

namespace andon::plant {
namespace {

constexpr std::size_t kMostConfigBytes = std::size_t{16} << 20U;
constexpr std::size_t kMostPersonBytes = 40;

template <class Named>
std::vector<std::string> keys_of(const Named& named) {
  const auto keys = std::views::keys(named);
  return {keys.begin(), keys.end()};
}

std::vector<std::string> texts_of(std::span<const std::string_view> words) { return {words.begin(), words.end()}; }

template <class Type>
const Type& type_in(const ConfigSection& section, const std::vector<Type>& types) {
  std::vector<std::string> names(types.size());
  std::ranges::transform(types, names.begin(), &Type::name);
  return types[section.choice("type", names)];
}

std::vector<std::string> joined(std::vector<std::string> keys, const std::vector<std::string>& more) {
  keys.insert(keys.end(), more.begin(), more.end());
  return keys;
}

/// Gives the tables under `key`, whose names must suit the board and the log.
std::map<std::string, ConfigSection> named_tables(const ConfigSection& root, const char* key) {
  std::map<std::string, ConfigSection> tables = root.children(key);
  for (const std::string& name : std::views::keys(tables)) {
    root.child(key)->require(line::is_asset_name(name), name, "cannot be a name",
                             "Give up to 80 bytes, without a slash or a leading dot");
  }
  return tables;
}

ServerSettings server_in(const ConfigSection& section) {
  section.allow_only({"host", "port", "url", "allow_hosts", "certificate", "private_key"});
  ServerSettings server{.host = section.text("host"),
                        .url = section.text("url"),
                        .allowed_hosts = section.texts("allow_hosts"),
                        .certificate = section.readable_file("certificate"),
                        .private_key = section.readable_file("private_key")};
  if (const auto port = section.number("port", 0, UINT16_MAX)) server.port = static_cast<int>(*port);
  while (server.url.ends_with('/')) server.url.pop_back();
  section.require(server.url.empty() || is_plain_url(server.url), "url", "is not a plain address",
                  "Give one such as https://andon.example:8470");
  section.require(server.certificate.empty() == server.private_key.empty(),
                  server.certificate.empty() ? "certificate" : "private_key", "is missing", "TLS needs both files");
  return server;
}

NamedToken token_in(const ConfigSection& section, const std::string& name, const std::vector<NamedToken>& others) {
  section.allow_only({"role", "token_env", "token_file"});
  NamedToken token{name, static_cast<Role>(section.choice("role", texts_of(kRoleNames))),
                   std::string(trim(section.secret("token")))};
  const char* key = section.has("token_file") ? "token_file" : "token_env";
  section.require(token.secret.size() >= kLeastTokenBytes, key,
                  fmt::format("must name a token of at least {} characters", kLeastTokenBytes),
                  "Make one with `openssl rand -hex 16`");
  section.require(std::ranges::count(others, token.secret, &NamedToken::secret) == 0, key,
                  "names a token that another has too", "Give each its own");
  return token;
}

SourceConfig source_in(const ConfigSection& section) {
  const SourceType& type = type_in(section, source_types());
  section.allow_only(joined({"type"}, type.keys));
  return {&type, type.make(section), section.digest()};
}

ReceiverConfig receiver_in(const ConfigSection& section, const Config& config) {
  const ReceiverType& type = type_in(section, receiver_types());
  const bool takes_cases = type.audience != Audience::scores;
  std::vector<std::string> keys = joined({"type", "assets", "areas"}, type.keys);
  section.allow_only(takes_cases ? joined(keys, {"severity", "escalate_minutes"}) : keys);
  ReceiverConfig own{
      .audience = type.audience,
      .receiver = type.make(section),
      .least_severity = section.choice("severity", texts_of(kSeverities), type.audience == Audience::programs ? 0 : 1),
      .takes_scores = !takes_cases || section.flag("scores"),
      .takes_expected_values = section.has("expected_table"),
      .is_for_cameras = type.is_for_cameras,
      .assets = section.texts("assets"),
      .areas = section.texts("areas"),
      .digest = section.digest()};
  if (const auto minutes = section.number("escalate_minutes", 0, 10'080)) own.escalate_after = 60 * *minutes;
  // A slip in one of these names would silence the receiver.
  for (const std::string& name : own.assets) {
    section.require(config.assets.contains(name), "assets",
                    fmt::format("names '{}', which is no asset here", shortened(name)),
                    "Choose from " + quoted_list(keys_of(config.assets)));
    section.require(!own.is_for_cameras || config.sources.at(config.assets.at(name)->source).type->is_files, "assets",
                    fmt::format("names '{}', which is no camera", shortened(name)),
                    "Name an asset with a folder of pictures");
  }
  for (const std::string& area : own.areas) {
    const auto is_there = [&](const AssetPtr& asset) { return asset->area == area; };
    section.require(std::ranges::any_of(std::views::values(config.assets), is_there), "areas",
                    fmt::format("names '{}', which is no asset's area here", shortened(area)), "Check its spelling");
  }
  return own;
}

}  // namespace

bool ReceiverConfig::serves(const AssetConfig& asset) const {
  return (assets.empty() && areas.empty()) || std::ranges::count(assets, asset.name) > 0 ||
         std::ranges::count(areas, asset.area) > 0;
}

Assets Config::assets_of(const std::string& source) const {
  Assets own;
  for (const AssetPtr& asset : std::views::values(assets)) {
    if (asset->source == source) own.push_back(asset);
  }
  return own;
}

AssetPtr asset_in(const ConfigSection& section, const std::string& name, const Config& config) {
  const std::vector<std::string> sources = keys_of(config.sources);
  AssetConfig asset{.name = name, .source = sources[section.choice("source", sources)]};
  const SourceConfig& source = config.sources.at(asset.source);
  section.allow_only(
      joined({"source", "model", "area", "lateness", "silence", "false_alarm_rate"}, source.type->asset_keys));
  asset.model = section.path("model");
  asset.area = section.text("area");
  section.require(line::is_area_name(asset.area), "area", "cannot be a name", "Give one line of up to 80 bytes");
  asset.lateness = section.number("lateness", 0, 1e9).value_or(0);
  asset.silence = section.number("silence", 0, 1e9);
  asset.false_alarm_rate = section.number("false_alarm_rate", 1e-9, 0.5);
  std::set<std::string> columns;
  for (auto& [column, address] : section.named_texts("tags")) {
    section.require(!trim(column).empty() && columns.insert(fold(column)).second, "tags",
                    "has a name twice, or an empty one", "Give each tag a name of its own");
    asset.tags.push_back({std::move(column), std::move(address)});
  }
  if (section.child("match")) asset.match = section.named_texts("match");
  if (section.has("start")) {
    asset.start = time_in(section.text("start"));
    section.require(asset.start.has_value(), "start", "is no time", "Give one such as \"2024-03-04 06:00\"");
  }
  source.source->read_asset(section, asset);
  asset.digest = section.digest();
  return std::make_shared<AssetConfig>(std::move(asset));
}

Config read_config(const std::string& file) {
  const ConfigSection root = ConfigSection::of_file(file, kMostConfigBytes);
  root.allow_only({"server", "tokens", "sources", "assets", "receivers"});
  Config config{.file = file};
  if (const std::optional<ConfigSection> server = root.child("server")) config.server = server_in(*server);
  for (const auto& [name, section] : named_tables(root, "tokens")) {
    root.child("tokens")->require(name.size() <= kMostPersonBytes, name,
                                  fmt::format("has over {} bytes", kMostPersonBytes), "");
    config.tokens.push_back(token_in(section, name, config.tokens));
  }
  for (const auto& [name, section] : named_tables(root, "sources")) config.sources[name] = source_in(section);
  for (const auto& [name, section] : named_tables(root, "assets"))
    config.assets[name] = asset_in(section, name, config);
  for (const auto& [name, section] : named_tables(root, "receivers"))
    config.receivers[name] = receiver_in(section, config);
  return config;
}

}  // namespace andon::plant
