// Where events, cases and scores are sent. src/plant/receivers has the kinds.
#pragma once

#include <optional>
#include <string>

#include "core/context.hpp"

namespace andon::line {

/// Why a receiver did not take a message; empty if it did.
struct Refusal {
  std::string cause;
  double asked_wait = 0;      // in seconds, before any further message
  bool is_of_message = true;  // false where the receiver takes none for now

  explicit operator bool() const { return !cause.empty(); }
};

/// One thread uses it at a time. No message of its own holds a secret.
class Receiver {
 public:
  virtual ~Receiver() = default;

  /// Sends one event or case, or scores as JSON Lines. Throws ServiceError if the receiver is out of reach.
  virtual Refusal send(const std::string& body, bool is_scores, const Context& ctx) = 0;
  /// Says after how many seconds of waiting a score is of no use to it.
  virtual std::optional<double> patience() const { return {}; }
  /// Keeps an idle connection alive.
  virtual void idle() {}
  /// Connects without sending a message, and says what it found. Throws ServiceError.
  virtual std::string check(const Context& ctx) = 0;
};

}  // namespace andon::line
