// Runs every source, watch and receiver of a plant's configuration. See docs/plant.md.
#pragma once

#include "plant/workers.hpp"

namespace andon::plant {

/// Any thread may use it.
class Service {
 public:
  /// `console` is the address with which links start. `ctx` outlives it, and is called from its threads.
  Service(Config config, const std::filesystem::path& state, const std::string& console, NeuralOptions neural,
          const Context& ctx);
  ~Service();

  /// It has the assets that were added in the console too.
  std::shared_ptr<const Config> config() const;
  /// Reads the file again. If that is wrong, it throws as read_config does, and nothing changes.
  void reload();

  /// These two keep an asset that is not in the file, or give it up. `settings` are the keys of its table. They throw
  /// ErrorCode::bad_usage.
  void add_asset(const std::string& name, const Json& settings);
  void remove_asset(const std::string& name);

 private:
  void apply(Config config);
  void add_stored_assets(Config& config) const;
  void prepare_board(const Config& config) const;
  void assign_watches(const Config& config);
  void assign_sources(const Config& config);
  void keep_house(const std::stop_token& stop) const;

  const Context& ctx_;
  NeuralOptions neural_;
  std::mutex changing_;  // for all below but `config_`
  line::StateStore state_store_;
  Notifier notifier_;
  std::map<std::string, WatchWorker> watch_workers_;
  std::map<std::string, SourceWorker> source_workers_;
  mutable std::mutex reading_;
  std::shared_ptr<const Config> config_;
  std::jthread housekeeper_;
};

/// Reads an asset from the keys of its table, of which each is a text or an object of texts. Throws
/// ErrorCode::bad_usage, also for a source of files, since no caller may name a path on this computer.
AssetPtr added_asset(const std::string& name, const Json& settings, const Config& config);

}  // namespace andon::plant
