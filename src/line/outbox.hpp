// The messages that no receiver has taken yet.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "line/state_store.hpp"

namespace andon::line {

/// Counts the messages of the asset's events that wait, in all queues.
std::size_t undelivered(const StateStore& state_store, const std::string& asset);

/// A queue's waiting events, or its waiting scores, of which a message holds many as JSON Lines.
class Outbox {
 public:
  struct Entry {
    std::string serial;
    std::string body;
    std::size_t refusals = 0;
  };

  /// `state_store` outlives it.
  Outbox(const StateStore& state_store, std::string queue, bool of_scores)
      : db_(state_store.db()), queue_(std::move(queue)), scores_(of_scores ? "1" : "0") {}

  /// The board holds an event that waits against its `asset`.
  void add(std::string_view body, std::string_view asset = "") const;
  std::size_t size() const;
  std::size_t bytes() const;
  std::optional<Entry> oldest() const;
  std::optional<Entry> newest() const;
  /// Gives the oldest of those that have been refused least often.
  std::optional<Entry> least_refused() const;
  void count_refusal(const Entry& entry) const;
  void remove(const Entry& entry) const;
  /// Says whether any had waited so long.
  bool remove_older(double seconds) const;

 private:
  std::optional<Entry> first_by(const char* order) const;

  const Database& db_;
  std::string queue_;
  std::string scores_;
};

}  // namespace andon::line
