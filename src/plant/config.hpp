// What a plant's configuration file says. See docs/plant.md.
#pragma once

#include "line/state_store.hpp"
#include "plant/receiver_type.hpp"
#include "plant/role.hpp"
#include "plant/source.hpp"

namespace andon::plant {

/// What is empty was not given.
struct ServerSettings {
  std::string host;
  std::optional<int> port;
  std::string url;  // by which people reach the console
  std::vector<std::string> allowed_hosts;
  std::string certificate;
  std::string private_key;

  bool operator==(const ServerSettings&) const = default;
};

struct SourceConfig {
  const SourceType* type = nullptr;
  std::shared_ptr<const Source> source;
  std::string digest;
};

struct ReceiverConfig {
  Audience audience = Audience::programs;
  std::shared_ptr<line::Receiver> receiver;
  std::size_t least_severity = 0;        // a place in kSeverities
  std::optional<double> escalate_after;  // in seconds; it then hears only of cases that no one has answered for so long
  bool takes_scores = false;
  bool takes_expected_values = false;
  bool is_for_cameras = false;
  std::vector<std::string> assets;  // without these two, it serves every asset
  std::vector<std::string> areas;
  std::string digest;

  bool serves(const AssetConfig& asset) const;
  /// Says whether it gets more of the asset than scores.
  bool hears_of(const AssetConfig& asset) const { return audience != Audience::scores && serves(asset); }
};

struct Config {
  std::string file;
  ServerSettings server;
  std::vector<NamedToken> tokens;
  std::map<std::string, SourceConfig> sources;
  std::map<std::string, ReceiverConfig> receivers;
  std::map<std::string, AssetPtr> assets;

  Assets assets_of(const std::string& source) const;
};

/// Reads the secrets too, and connects to nothing. Throws ErrorCode::bad_usage, with the line and the key.
Config read_config(const std::string& file);

/// Reads an asset from the keys of its table. Throws as read_config does.
AssetPtr asset_in(const ConfigSection& section, const std::string& name, const Config& config);

}  // namespace andon::plant
