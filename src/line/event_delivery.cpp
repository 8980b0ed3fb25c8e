#include "line/event_delivery.hpp"

#include <fmt/core.h>

namespace andon::line {
namespace {

constexpr std::size_t kScoreMessageBytes = std::size_t{256} << 10U;
constexpr std::size_t kMostHandedOverBytes = std::size_t{16} << 20U;
constexpr std::size_t kMostStoredScoreBytes = std::size_t{256} << 20U;
constexpr std::size_t kRefusalsBeforePassing = 3;
constexpr double kLongestAskedWait = 24 * 3600;
constexpr double kTurnSeconds = 0.2;  // of one queue, before the other has its turn
constexpr std::chrono::milliseconds kRound(100);

}  // namespace

EventDelivery::EventDelivery(std::shared_ptr<Receiver> receiver, std::string key, const std::filesystem::path& state,
                             std::string queue, bool sends_scores, const Context& ctx)
    : receiver_(std::move(receiver)),
      receiver_key_(std::move(key)),
      queue_(std::move(queue)),
      sends_scores_(sends_scores),
      ctx_(ctx),
      state_store_(state, ctx),
      score_bytes_(scores_.outbox.bytes()) {
  state_store_.db().run("PRAGMA synchronous = NORMAL");  // a removal that a power cut undoes only repeats a message
  for (const Database::Row& row :
       state_store_.db().run("SELECT until FROM asked_waits WHERE receiver = ?", {receiver_key_}))
    asked_until_ = std::stod(row[0]);
  if (must_wait()) ctx_.warn(fmt::format("The receiver has asked for no message before {}.", utc_text(asked_until_)));
  thread_ = std::jthread([this](const std::stop_token& stop) { work(stop); });
}

void EventDelivery::hand_over(std::string_view scores) {
  std::unique_lock lock(mutex_);
  wake_.wait(lock, [&] { return handed_over_.size() < kMostHandedOverBytes; });
  handed_over_ += scores;
  called_ = true;
  wake_.notify_all();
}

std::size_t EventDelivery::waiting(const StateStore& state_store) const {
  std::unique_lock lock(mutex_);
  const std::size_t unstored = storing_ || !handed_over_.empty() ? 1 : 0;
  lock.unlock();
  return unstored + Outbox(state_store, queue_, false).size() +
         (sends_scores_ ? Outbox(state_store, queue_, true).size() : 0);
}

void EventDelivery::work(const std::stop_token& stop) {
  Context ctx = ctx_;
  ctx.cancelled = [&] { return stop.stop_requested(); };
  for (bool more = false, is_last = false; !is_last;) {
    if (std::unique_lock lock(mutex_); !more)
      wake_.wait_for(lock, stop, kRound, [&] { return std::exchange(called_, false); });
    more = false;
    is_last = stop.stop_requested();
    try {
      store_scores();
      receiver_->idle();
      if (is_last || !outage_.may_try()) continue;
      more = deliver(events_, ctx);
      if (const auto patience = receiver_->patience();
          patience && score_bytes_ > 0 && scores_.outbox.remove_older(*patience))
        score_bytes_ = scores_.outbox.bytes();
      if (sends_scores_) more |= deliver(scores_, ctx);
      const std::optional<Outbox::Entry> waiting = score_bytes_ > 0 && !more ? scores_.outbox.oldest() : std::nullopt;
      set_trouble(waiting && waiting->refusals > 0 ? "It refuses the scores." : "");
    } catch (const std::exception& error) {
      set_trouble(error.what());
      if (!stop.stop_requested())
        outage_.failed(fmt::format("{} Messages are stored until it is back.", error.what()), ctx);
    }
  }
}

std::string EventDelivery::trouble() const {
  const std::scoped_lock lock(mutex_);
  return trouble_;
}

void EventDelivery::set_trouble(std::string text) {
  const std::scoped_lock lock(mutex_);
  trouble_ = std::move(text);
}

void EventDelivery::store_scores() {
  std::unique_lock lock(mutex_);
  const std::string lines = std::exchange(handed_over_, {});
  storing_ = !lines.empty();
  lock.unlock();
  if (lines.empty()) return;
  wake_.notify_all();
  for (std::string_view rest = lines; !rest.empty();) {
    const std::size_t size = std::min(rest.find('\n', kScoreMessageBytes), rest.size() - 1) + 1;
    scores_.outbox.add(rest.substr(0, size));
    score_bytes_ += size;
    rest.remove_prefix(size);
  }
  while (score_bytes_ > kMostStoredScoreBytes) {
    if (!std::exchange(has_dropped_scores_, true))
      ctx_.warn(fmt::format("Over {} MB of scores wait for the receiver, so the oldest are dropped. No event is.",
                            kMostStoredScoreBytes >> 20U));
    const Outbox::Entry oldest = scores_.outbox.oldest().value();
    scores_.outbox.remove(oldest);
    score_bytes_ -= oldest.body.size();
  }
  lock.lock();
  storing_ = false;
}

/// Each turn starts with the oldest message, so that all arrive in order when a receiver that refused them all
/// recovers.
bool EventDelivery::deliver(Queue& queue, const Context& ctx) {
  std::optional<Outbox::Entry> entry = queue.outbox.oldest();
  if (!entry) return false;
  const bool has_untried = entry->refusals >= kRefusalsBeforePassing && queue.outbox.least_refused()->refusals == 0;
  if (!has_untried && !queue.refusals.may_try()) return false;

  const double end = now() + kTurnSeconds;
  for (; entry && !must_wait() && send(queue, *entry, ctx); entry = queue.outbox.oldest()) {
    if (entry->refusals > 0) queue.refusals.over("The receiver takes what it had refused.", ctx);
    if (now() > end) return true;
  }
  if (!entry || entry->refusals + 1 < kRefusalsBeforePassing) return false;
  for (const std::string oldest = entry->serial; !must_wait();) {
    entry = queue.outbox.least_refused();
    if (entry->serial == oldest || !send(queue, *entry, ctx)) return false;
    if (now() > end) return true;
  }
  return false;
}

bool EventDelivery::send(Queue& queue, const Outbox::Entry& entry, const Context& ctx) {
  const Refusal refusal = receiver_->send(entry.body, queue.is_scores, ctx);
  if (!refusal) {
    queue.outbox.remove(entry);
    if (queue.is_scores) score_bytes_ -= entry.body.size();
    outage_.over("Messages are being delivered again.", ctx);
    return true;
  }
  if (refusal.asked_wait > 0) {
    asked_until_ = now() + std::min(refusal.asked_wait, kLongestAskedWait);
    state_store_.db().run("REPLACE INTO asked_waits VALUES (?, ?)", {receiver_key_, std::to_string(asked_until_)});
  }
  if (!refusal.is_of_message) throw ServiceError(refusal.cause);
  queue.outbox.count_refusal(entry);
  queue.refusals.failed(
      fmt::format("{} The {} kept as undelivered.", refusal.cause, queue.is_scores ? "scores are" : "event is"), ctx);
  return false;
}

}  // namespace andon::line
