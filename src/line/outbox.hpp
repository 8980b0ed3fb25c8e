// An asset's undelivered messages, and the receivers that take them.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "core/context.hpp"
#include "line/state_store.hpp"

namespace andon::line {

/// Call this inside a transaction.
void post(const StateStore& state_store, const std::string& asset, const Json& event);
/// Counts the messages of events that wait.
std::size_t undelivered(const StateStore& state_store, const std::string& asset);

/// An asset's waiting events, or its waiting scores, of which a message holds many as JSON Lines.
class Outbox {
 public:
  struct Entry {
    std::string serial;
    std::string body;
    std::size_t refusals = 0;
  };

  /// `state_store` outlives it.
  Outbox(const StateStore& state_store, std::string asset, bool of_scores)
      : db_(state_store.db()), asset_(std::move(asset)), scores_(of_scores ? "1" : "0") {}

  void add(std::string_view body) const;
  std::size_t size() const;
  std::size_t bytes() const;
  std::optional<Entry> oldest() const;
  /// Gives the oldest of those that have been refused least often.
  std::optional<Entry> least_refused() const;
  void count_refusal(const Entry& entry) const;
  void remove(const Entry& entry) const;

 private:
  std::optional<Entry> first_by(const char* order) const;

  const Database& db_;
  std::string asset_;
  std::string scores_;
};

// Where `--to` sends a watch's events and scores: an MQTT broker or a webhook.

/// Why a receiver did not take a message; empty if it did.
struct Refusal {
  std::string cause;
  double asked_wait = 0;      // in seconds, before any further message
  bool is_of_message = true;  // false where the receiver takes none for now

  explicit operator bool() const { return !cause.empty(); }
};

class Receiver {
 public:
  virtual ~Receiver() = default;

  /// Sends one event, or scores as JSON Lines. Throws ServiceError if the receiver is out of reach.
  virtual Refusal send(const std::string& body, bool is_scores, const Context& ctx) = 0;
  /// Keeps an idle connection alive.
  virtual void idle() {}
};

/// Throws ErrorCode::bad_usage for the address.
std::unique_ptr<Receiver> receiver_at(const std::string& url);

}  // namespace andon::line
