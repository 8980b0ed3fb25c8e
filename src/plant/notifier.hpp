// Decides which receiver hears of what, and keeps each receiver's delivery going.
#pragma once

#include <shared_mutex>

#include "line/event_delivery.hpp"
#include "line/watch.hpp"
#include "plant/outages.hpp"

namespace andon::plant {

/// Any thread may use it, but only one may call `apply`.
class Notifier {
 public:
  /// `console` is the address with which links start. `ctx` outlives it.
  Notifier(std::filesystem::path state, std::string console, const Context& ctx)
      : state_(std::move(state)), console_(std::move(console)), ctx_(ctx) {}

  /// A receiver whose settings are as before keeps its connection.
  void apply(const std::shared_ptr<const Config>& config);

  static line::Outlet::Wishes wishes_for(const AssetConfig& asset, const Config& config);
  /// The notifier outlives the outlet.
  std::unique_ptr<line::Outlet> outlet(AssetPtr asset, line::Outlet::Wishes wishes);

  /// Tells each receiver of the open cases and events that it should have heard of, had it been there.
  void tell_of_open(const line::StateStore& state_store) const;
  /// Tells every receiver, whatever its severity, of each outage that has lasted, and of its end. `outages` is what the
  /// last call left there.
  void tell_of_outages(const line::StateStore& state_store, Outages& outages) const;
  /// Tells of each case that has waited too long for an answer.
  void escalate(const line::StateStore& state_store) const;
  /// Tells again of what is still going on, where a receiver would forget it. A case that has been shelved or dismissed
  /// is told of at once, and the others only if `is_due`.
  void repeat_alerts(const line::StateStore& state_store, bool is_due) const;
  /// A receiver of scores alone has no events that could wait, so its assets get its trouble. `shown` is what the last
  /// call left there, by asset.
  void show_troubles(const line::StateStore& state_store, std::map<std::string, std::string>& shown) const;

 private:
  class AssetOutlet;
  struct Route {
    ReceiverConfig config;
    std::shared_ptr<line::EventDelivery> delivery;
  };
  using Routes = std::map<std::string, Route>;

  void hand_over(const AssetConfig& asset, std::string_view lines) const;
  void post(const line::StateStore& state_store, const AssetConfig& asset, const Json& message, bool has_cases) const;
  void offer(const line::StateStore& state_store, const std::string& receiver, const Json& message,
             bool has_cases) const;
  void queue(const line::StateStore& state_store, const std::string& receiver, Json message) const;

  std::filesystem::path state_;
  std::string console_;
  const Context& ctx_;
  double started_ = line::now();
  mutable std::shared_mutex mutex_;  // for these two
  std::shared_ptr<const Config> config_;
  Routes routes_;
};

/// Gives a context whose warnings start with the name of the part that they concern.
Context context_of(const std::string& part, const Context& ctx);

}  // namespace andon::plant
