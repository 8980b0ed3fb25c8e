// The threads of a service. Each is given its work anew on a reload, and keeps whatever has not changed.
#pragma once

#include <mutex>
#include <thread>

#include "plant/notifier.hpp"

namespace andon::plant {

/// Hands a value from one thread to another. A newer one replaces one that has not been taken.
template <class Value>
class Handover {
 public:
  void give(Value value) {
    const std::scoped_lock lock(mutex_);
    value_ = std::move(value);
  }
  std::optional<Value> take() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(value_, std::nullopt);
  }

 private:
  std::mutex mutex_;
  std::optional<Value> value_;
};

/// Keeps one source's collector going, and makes a new one whenever it fails.
class SourceWorker {
 public:
  SourceWorker(const std::filesystem::path& state, const std::string& name, std::shared_ptr<const Source> source,
               Assets assets, const Context& ctx);

  void follow(Assets assets) { assets_.give(std::move(assets)); }

 private:
  void work(const std::string& name, const std::stop_token& stop);

  std::shared_ptr<const Source> source_;
  Context ctx_;
  line::StateStore state_store_;
  Handover<Assets> assets_;
  std::jthread thread_;
};

struct WatchOrder {
  AssetPtr asset;
  line::WatchRequest request;
  bool reads_inbox = false;
  line::Outlet::Wishes wishes;
  double store_seconds = 1;
  bool is_camera = false;
  std::string digest;  // of all that a running watch cannot change
};
using WatchOrders = std::map<std::string, WatchOrder>;

/// Runs many watches in turn. One that fails shows on the board, and starts again from its stored state.
class WatchWorker {
 public:
  /// `notifier` outlives it.
  WatchWorker(const std::filesystem::path& state, Notifier& notifier, Context ctx);

  void assign(WatchOrders orders) { orders_.give(std::move(orders)); }
  /// Has it store its watches and end, without waiting for that.
  void stop() { thread_.request_stop(); }

 private:
  struct Slot;
  using Slots = std::map<std::string, Slot>;

  void work(const std::stop_token& stop);
  void take_orders(Slots& slots, const WatchOrders& orders);
  void start(Slot& slot);
  /// Says whether more waits for the watch.
  bool take_turn(Slot& slot);
  void guarded(Slot& slot, const std::function<void()>& work);

  Notifier& notifier_;
  Context ctx_;
  line::StateStore state_store_;
  Handover<WatchOrders> orders_;
  std::jthread thread_;
};

}  // namespace andon::plant
