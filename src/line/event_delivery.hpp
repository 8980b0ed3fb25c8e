// Takes a queue's events and scores from the outbox to its receiver, at least once. They go in order, but that later
// ones pass a message which the receiver keeps refusing.
#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "line/outage.hpp"
#include "line/outbox.hpp"
#include "line/receiver.hpp"

namespace andon::line {

class EventDelivery {
 public:
  /// A wait that the receiver asks for is stored under `key`. `ctx` may be called from the delivery's thread.
  EventDelivery(std::shared_ptr<Receiver> receiver, std::string key, const std::filesystem::path& state,
                std::string queue, bool sends_scores, const Context& ctx);

  /// Queues scores as JSON Lines, and wakes the delivery for any new events.
  void hand_over(std::string_view scores);
  /// Says how many messages are not yet delivered. `state_store` is the calling thread's.
  std::size_t waiting(const StateStore& state_store) const;
  /// Says why the receiver takes nothing now. It is empty if it does.
  std::string trouble() const;

 private:
  struct Queue {
    Outbox outbox;
    bool is_scores = false;
    Outage refusals;
  };

  void work(const std::stop_token& stop);
  void store_scores();
  void set_trouble(std::string text);
  /// Says whether there is more to send at once.
  bool deliver(Queue& queue, const Context& ctx);
  /// Says whether the receiver took it. Throws ServiceError if the receiver takes no message for now.
  bool send(Queue& queue, const Outbox::Entry& entry, const Context& ctx);
  bool must_wait() const { return now() < asked_until_; }

  std::shared_ptr<Receiver> receiver_;
  std::string receiver_key_;
  std::string queue_;
  bool sends_scores_;
  Context ctx_;
  StateStore state_store_;
  Queue events_{{state_store_, queue_, false}};
  Queue scores_{{state_store_, queue_, true}, true};
  std::size_t score_bytes_ = 0;  // in the outbox
  bool has_dropped_scores_ = false;
  Outage outage_;
  double asked_until_ = 0;

  mutable std::mutex mutex_;
  std::condition_variable_any wake_;
  bool called_ = true;
  bool storing_ = false;
  std::string handed_over_;
  std::string trouble_;
  std::jthread thread_;
};

}  // namespace andon::line
