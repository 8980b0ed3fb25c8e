#include "plant/workers.hpp"

#include <ranges>

#include "line/board.hpp"
#include "line/versions.hpp"
#include "plant/checks.hpp"
#include "plant/inbox.hpp"

namespace andon::plant {
namespace {

constexpr double kIdleSeconds = 0.02;
constexpr double kFileTurnSeconds = 0.05;   // between two looks at a file or a folder, with few assets
constexpr double kInboxTurnSeconds = 0.5;   // between two turns of a watch that has no news
constexpr double kRestartingSeconds = 0.5;  // that failed watches may take of one round
constexpr double kRecoveredSeconds = 2;     // for which a watch that failed must run before it counts as sound

std::string sentence_of(const std::exception& error) {
  const std::string text = error.what();
  return text.ends_with('.') ? text : text + '.';
}

}  // namespace

SourceWorker::SourceWorker(const std::filesystem::path& state, const std::string& name,
                           std::shared_ptr<const Source> source, Assets assets, const Context& ctx)
    : source_(std::move(source)), ctx_(context_of("source " + name, ctx)), state_store_(state, ctx_) {
  follow(std::move(assets));
  thread_ = std::jthread([this, name](const std::stop_token& stop) { work(name, stop); });
}

void SourceWorker::work(const std::string& name, const std::stop_token& stop) {
  Context ctx = ctx_;
  ctx.cancelled = [&] { return stop.stop_requested(); };
  Inbox inbox(state_store_, name);
  Assets assets;
  std::unique_ptr<Collector> collector;
  line::Outage outage;
  std::string trouble;
  while (!stop.stop_requested()) {
    try {
      std::optional<Assets> others = assets_.take();
      if (others) {
        assets = std::move(*others);
        inbox.forget_troubles();
      }
      if (!collector && !outage.may_try()) {
        for (const AssetPtr& asset : assets) inbox.set_trouble(asset->name, trouble);
        inbox.commit();
        line::pause(5 * kIdleSeconds);
        continue;
      }
      const bool is_new = !collector;
      if (is_new) collector = source_->collector(inbox, ctx);
      if (is_new || others) collector->follow(assets);
      collector->poll();
      inbox.commit();
      collector->acknowledge();
      if (collector->is_connected()) outage.over("It is back.", ctx);
    } catch (const std::exception& error) {
      collector.reset();
      inbox.discard();
      trouble = sentence_of(error);
      if (!stop.stop_requested()) outage.failed(trouble, ctx);
    }
  }
}

struct WatchWorker::Slot {
  WatchOrder order;
  Context ctx;
  std::unique_ptr<line::HostedWatch> watch;
  line::Outage outage;
  double next_turn = 0;
  std::optional<double> sound_at;  // when its trouble is over, unless it fails again before
  bool has_failed = false;
};

WatchWorker::WatchWorker(const std::filesystem::path& state, Notifier& notifier, Context ctx)
    : notifier_(notifier), ctx_(std::move(ctx)), state_store_(state, ctx_) {
  state_store_.db().run("PRAGMA synchronous = NORMAL");  // what a power cut undoes is read again, and gets the same ids
  thread_ = std::jthread([this](const std::stop_token& stop) { work(stop); });
}

void WatchWorker::guarded(Slot& slot, const std::function<void()>& work) {
  try {
    work();
  } catch (const std::exception& error) {
    slot.watch.reset();
    slot.has_failed = true;
    if (ctx_.cancelled && ctx_.cancelled()) return;
    slot.outage.failed(sentence_of(error), slot.ctx);
    try {
      line::set_trouble(state_store_, slot.order.asset->name, line::kOfWatch, sentence_of(error));
    } catch (const std::exception& second) {  // the board still shows that the watch has stopped
      slot.outage.failed(sentence_of(second), slot.ctx);
    }
  }
}

void WatchWorker::start(Slot& slot) {
  const WatchOrder& order = slot.order;
  if (order.asset->model.empty() && !has_asset(state_store_, order.asset->name)) throw no_model_yet();
  // A tag that was taken from the list would keep its last value.
  if (!order.asset->tags.empty()) check_model(*order.asset, state_store_.folder(), order.request.neural, slot.ctx);
  slot.watch =
      hosted_watch(order.request,
                   {state_store_, notifier_.outlet(order.asset, order.wishes),
                    order.reads_inbox ? inbox_feed(state_store_, order.asset->name) : nullptr, order.store_seconds},
                   slot.ctx);
  slot.next_turn = 0;
  slot.sound_at = line::now() + (slot.has_failed ? kRecoveredSeconds : 0);
}

bool WatchWorker::take_turn(Slot& slot) {
  // A camera may well be silent, so nothing else would show that its share is away.
  if (std::error_code ignored; slot.order.is_camera && !std::filesystem::exists(slot.order.asset->place, ignored)) {
    slot.watch->suspend();
    throw Error(ErrorCode::bad_data, "There is no file or folder " + slot.order.asset->place, "Check the path");
  }
  const bool is_behind = slot.watch->advance();
  const double turn = slot.order.reads_inbox ? kInboxTurnSeconds : kFileTurnSeconds;
  slot.next_turn = is_behind ? 0 : line::now() + std::min(turn * slot.order.store_seconds, 4 * kInboxTurnSeconds);
  if (slot.sound_at && line::now() >= *slot.sound_at) {
    slot.sound_at.reset();
    line::set_trouble(state_store_, slot.order.asset->name, line::kOfWatch, "");
    slot.outage.over("It is being watched again.", slot.ctx);
  }
  return is_behind;
}

void WatchWorker::take_orders(Slots& slots, const WatchOrders& orders) {
  for (auto entry = slots.begin(); entry != slots.end();) {
    Slot& slot = entry->second;
    const auto order = orders.find(entry->first);
    if (order != orders.end() && order->second.digest == slot.order.digest && slot.watch) {
      ++entry;
      continue;
    }
    if (slot.watch) guarded(slot, [&] { slot.watch->suspend(); });
    entry = slots.erase(entry);
  }
  for (const auto& [name, order] : orders) {
    if (!slots.contains(name)) slots.emplace(name, Slot{order, context_of("asset " + name, ctx_)});
  }
}

void WatchWorker::work(const std::stop_token& stop) {
  Slots slots;
  std::string serial = "0";
  line::Outage outage;
  while (!stop.stop_requested()) {
    if (const std::optional<WatchOrders> orders = orders_.take()) take_orders(slots, *orders);
    try {
      for (const std::string& asset : assets_with_news(state_store_, serial)) {
        if (const auto own = slots.find(asset); own != slots.end()) own->second.next_turn = 0;
      }
    } catch (const std::exception& error) {
      outage.failed(sentence_of(error), ctx_);
    }
    bool has_more = false;
    double restarting = 0;
    for (Slot& slot : std::views::values(slots)) {
      if (stop.stop_requested()) break;
      const double time = line::now();
      if (!slot.watch && slot.outage.may_try() && (!slot.has_failed || restarting < kRestartingSeconds)) {
        guarded(slot, [&] { start(slot); });
        restarting += line::now() - time;
      }
      // The last test is for a clock that has been set back.
      if (slot.watch && (slot.next_turn <= time || slot.next_turn > time + 60))
        guarded(slot, [&] { has_more |= take_turn(slot); });
    }
    if (!has_more) line::pause(kIdleSeconds);
  }
  take_orders(slots, {});
}

}  // namespace andon::plant
