// Where `--to` sends a watch's events and scores: an MQTT broker or a webhook.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "core/context.hpp"

namespace andon::line {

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
