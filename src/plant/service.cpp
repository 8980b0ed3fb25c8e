#include "plant/service.hpp"

#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <ranges>

#include "core/text.hpp"
#include "data/dated_files.hpp"
#include "line/passed_files.hpp"
#include "plant/inbox.hpp"

namespace andon::plant {
namespace {

constexpr std::size_t kMostInboxBytes = std::size_t{64} << 20U;  // of one asset
constexpr double kStoresPerSecond = 30;                          // of all watches together, while they find nothing
constexpr double kLongestStoreSeconds = 30;
constexpr double kHousekeepingSeconds = 0.5;
constexpr double kRepeatSeconds = 60;

/// Each watch holds a file open, and the usual limit is 1,024.
void allow_many_files() {
  if (rlimit files{}; ::getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    ::setrlimit(RLIMIT_NOFILE, &files);
  }
}

/// It may be a folder that is not there yet.
bool may_be_camera(const std::filesystem::path& place) {
  std::error_code ignored;
  const bool is_folder =
      std::filesystem::exists(place, ignored) ? std::filesystem::is_directory(place, ignored) : !place.has_extension();
  return is_folder && dated_files(place).empty();
}

void warn_of_unheard(const Config& config, const Context& ctx) {
  std::vector<std::string> unheard;
  for (const AssetPtr& asset : std::views::values(config.assets)) {
    const auto hears = [&](const ReceiverConfig& own) { return own.hears_of(*asset); };
    if (std::ranges::none_of(std::views::values(config.receivers), hears)) unheard.push_back(asset->name);
  }
  if (!unheard.empty() && !config.receivers.empty())
    ctx.warn(fmt::format("No receiver hears of {}, whose cases show only on the board.", quoted_list(unheard, 5)));
}

/// A text in JSON is one in TOML too, but for DEL.
std::string toml_text(const Json& text) { return replaced(compact(text), "\x7F", "\\u007F"); }

}  // namespace

AssetPtr added_asset(const std::string& name, const Json& settings, const Config& config) {
  line::require_asset_name(name);
  const auto source = config.sources.find(text_at(settings, "/source"));
  if (source != config.sources.end() && source->second.type->is_files)
    throw Error(ErrorCode::bad_usage, fmt::format("'{}' is a source of files", source->first),
                "Add its assets to the configuration file");
  std::string keys;
  std::string tables;
  for (const auto& [key, value] : settings.items()) {
    if (!value.is_object()) {
      keys += fmt::format("{} = {}\n", toml_text(key), toml_text(value));
      continue;
    }
    tables += fmt::format("[{}]\n", toml_text(key));
    for (const auto& [inner, text] : value.items())
      tables += fmt::format("{} = {}\n", toml_text(inner), toml_text(text));
  }
  AssetConfig asset = *asset_in(ConfigSection::of_text(keys + tables, ""), name, config);
  asset.is_added = true;
  return std::make_shared<AssetConfig>(std::move(asset));
}

Service::Service(Config config, const std::filesystem::path& state, const std::string& console, NeuralOptions neural,
                 const Context& ctx)
    : ctx_(ctx), neural_(std::move(neural)), state_store_(state, ctx), notifier_(state_store_.folder(), console, ctx) {
  allow_many_files();
  apply(std::move(config));
  housekeeper_ = std::jthread([this](const std::stop_token& stop) { keep_house(stop); });
}

Service::~Service() {
  for (WatchWorker& worker : std::views::values(watch_workers_)) worker.stop();
}

std::shared_ptr<const Config> Service::config() const {
  const std::scoped_lock lock(reading_);
  return config_;
}

void Service::reload() {
  const std::scoped_lock lock(changing_);
  Config next = read_config(config_->file);
  if (next.server != config_->server) ctx_.warn("The changes under [server] take effect at the next start.");
  next.server = config_->server;
  apply(std::move(next));
}

void Service::add_asset(const std::string& name, const Json& settings) {
  const std::scoped_lock lock(changing_);
  if (config_->assets.contains(name) && !config_->assets.at(name)->is_added)
    throw Error(ErrorCode::bad_usage, fmt::format("'{}' is in the configuration file", name), "Change it there");
  added_asset(name, settings, *config_);
  state_store_.db().run("REPLACE INTO added_assets VALUES (?, ?)", {name, compact(settings)});
  apply(*config_);
}

void Service::remove_asset(const std::string& name) {
  const std::scoped_lock lock(changing_);
  if (state_store_.db().run("DELETE FROM added_assets WHERE name = ? RETURNING 1", {name}).empty())
    throw line::NotFound(fmt::format("'{}' was not added in the console", shortened(name)), "");
  apply(*config_);
}

void Service::add_stored_assets(Config& config) const {
  std::erase_if(config.assets, [](const auto& entry) { return entry.second->is_added; });
  for (const Database::Row& row : state_store_.db().run("SELECT name, settings FROM added_assets")) {
    try {
      if (!config.assets.contains(row[0]))
        config.assets.emplace(row[0], added_asset(row[0], Json::parse(row[1]), config));
    } catch (const Error& error) {
      ctx_.warn(fmt::format("'{}' was added in the console, and is not watched now. {}", row[0], error.what()));
    }
  }
}

void Service::apply(Config config) {
  add_stored_assets(config);
  const auto next = std::make_shared<const Config>(std::move(config));
  prepare_board(*next);
  warn_of_unheard(*next, ctx_);
  notifier_.apply(next);
  notifier_.tell_of_open(state_store_);
  assign_watches(*next);
  assign_sources(*next);
  const std::scoped_lock lock(reading_);
  config_ = next;
}

/// An asset is on the board from the start, even if it never gets a model.
void Service::prepare_board(const Config& config) const {
  const Database& db = state_store_.db();
  Json all = Json::array();
  Json collected = Json::array();
  db.transaction([&] {
    for (const auto& [name, asset] : config.assets) {
      all.push_back(name);
      if (!config.sources.at(asset->source).type->is_files) collected.push_back(name);
      db.run("INSERT INTO standings (name, area) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET area = ?2 WHERE ?2 <> ''",
             {name, asset->area});
    }
    db.run("DELETE FROM troubles WHERE asset NOT IN (SELECT value FROM json_each(iif(part <> 'source', ?, ?)))",
           {compact(all), compact(collected)});
    db.run("DELETE FROM standings WHERE name NOT IN (SELECT name FROM assets UNION SELECT value FROM json_each(?))",
           {compact(all)});
  });
  for (const Database::Row& row :
       db.run("SELECT substr(queue, 2), count(*) FROM outbox WHERE queue GLOB '/*' AND scores = 0 GROUP BY queue")) {
    if (!config.receivers.contains(row[0]))
      ctx_.warn(
          fmt::format("The receiver '{}' is gone, and {} undelivered. Give its name to any receiver to have them sent.",
                      row[0], std::stoull(row[1]) == 1 ? "1 message is" : row[1] + " messages are"));
  }
}

/// An asset stays with its worker from one configuration to the next. A folder of images has a worker of its own,
/// since one picture can take seconds.
void Service::assign_watches(const Config& config) {
  const double store_seconds =
      std::clamp(std::floor(static_cast<double>(config.assets.size()) / kStoresPerSecond), 1.0, kLongestStoreSeconds);
  std::map<std::string, WatchOrders> shares;
  for (const auto& [name, asset] : config.assets) {
    const SourceConfig& source = config.sources.at(asset->source);
    const bool is_files = source.type->is_files;
    const bool is_camera = is_files && may_be_camera(asset->place);
    WatchOrder order{asset,
                     {.model = asset->model.empty() ? name : asset->model,
                      .source = is_files ? asset->place : asset->source,
                      .topic = is_files ? "" : source.source->filter_for_reader(*asset),
                      .asset = name,
                      .read = asset->read,
                      .lateness = asset->lateness,
                      .silence = asset->silence,
                      .false_alarm_rate = asset->false_alarm_rate,
                      .neural = neural_},
                     !is_files,
                     Notifier::wishes_for(*asset, config),
                     is_camera ? 1 : store_seconds,
                     is_camera};
    order.digest =
        fmt::format("{} {} {} {} {} {} {}", asset->digest, source.digest, line::size_and_date(asset->model),
                    order.wishes.scores, order.wishes.expected_values, order.wishes.arrivals, order.store_seconds);
    const std::size_t place = std::hash<std::string>()(name) % static_cast<std::size_t>(ctx_.thread_count());
    shares[is_camera ? name : fmt::format("/{}", place)].emplace(name, std::move(order));
  }
  std::erase_if(watch_workers_, [&](const auto& worker) { return !shares.contains(worker.first); });
  for (auto& [key, orders] : shares) {
    Context ctx = ctx_;
    if (key.starts_with('/')) ctx.threads = 1;
    watch_workers_.try_emplace(key, state_store_.folder(), notifier_, ctx).first->second.assign(std::move(orders));
  }
}

void Service::assign_sources(const Config& config) {
  std::erase_if(source_workers_, [&](const auto& worker) {
    const auto source = config.sources.find(worker.first);
    return source == config.sources.end() || source->second.digest != config_->sources.at(worker.first).digest ||
           config.assets_of(worker.first).empty();
  });
  for (const auto& [name, source] : config.sources) {
    const Assets assets = config.assets_of(name);
    if (source.type->is_files || assets.empty()) continue;
    const auto [worker, is_new] =
        source_workers_.try_emplace(name, state_store_.folder(), name, source.source, assets, ctx_);
    if (!is_new) worker->second.follow(assets);
  }
}

void Service::keep_house(const std::stop_token& stop) const {
  std::optional<line::StateStore> state_store;
  line::Outage outage;
  Outages outages;
  std::map<std::string, std::string> troubles{{"", ""}};  // so that those of an earlier service are removed
  for (double repeated_at = 0; !stop.stop_requested(); line::pause(kHousekeepingSeconds)) {
    try {
      if (!state_store) state_store.emplace(state_store_.folder(), ctx_);
      notifier_.tell_of_outages(*state_store, outages);
      const bool is_due = std::abs(line::now() - repeated_at) >= kRepeatSeconds;
      notifier_.escalate(*state_store);
      notifier_.repeat_alerts(*state_store, is_due);
      notifier_.show_troubles(*state_store, troubles);
      if (!is_due) continue;
      repeated_at = line::now();
      trim_inbox(*state_store, kMostInboxBytes);
    } catch (const std::exception& error) {
      outage.failed(fmt::format("Outages and unanswered cases cannot be told of: {}.", error.what()), ctx_);
    }
  }
}

}  // namespace andon::plant
