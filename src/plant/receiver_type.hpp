// Where a plant's cases go. Each type of receiver is a file in receivers/ and a line in receivers.inc.
#pragma once

#include <array>

#include "line/receiver.hpp"
#include "services/config_section.hpp"
#include "services/service.hpp"

namespace andon::plant {

enum class Audience {
  programs,  // get every event and case
  people,    // get what someone should look into
  alerts,    // gets the same again and again, for as long as it lasts
  scores,    // gets nothing else
};

inline constexpr std::array<std::string_view, 4> kSeverities{"notice", "low", "medium", "high"};

struct ReceiverType {
  std::string name;
  Audience audience = Audience::people;
  std::vector<std::string> keys;
  std::shared_ptr<line::Receiver> (*make)(const ConfigSection& section) = nullptr;  // connects to nothing
  bool is_for_cameras = false;  // it takes only the verdicts on pictures, with the times at which those arrived
};

template <class Own>
std::shared_ptr<line::Receiver> make_receiver(const ConfigSection& section) {
  return std::make_shared<Own>(section);
}

const std::vector<ReceiverType>& receiver_types();

#define RECEIVER(name) ReceiverType name##_receiver();
#include "plant/receivers.inc"
#undef RECEIVER

/// Gives the broker or the webhook of a watch's --to. Throws ErrorCode::bad_usage for the address.
std::shared_ptr<line::Receiver> receiver_at(const std::string& url);
std::shared_ptr<line::Receiver> mqtt_receiver_at(const std::string& url);
std::shared_ptr<line::Receiver> webhook_receiver_at(const std::string& url);

/// An event or a case in words. Each is one line of plain text, which may hold any character that a tag's name does.
struct Notice {
  std::string title;
  std::string text;
  std::string link;
};

Notice notice_of(const Json& message);
/// Says whether the event or case calls for no one any more. An alarm on a part ends at once, and is not over by that.
bool is_over(const Json& message);

/// A web address that takes JSON. Its path is often its secret, so messages name only its origin.
class WebTarget {
 public:
  WebTarget(std::string url, std::string name, std::string token = "");
  /// Reads the keys `url`, `url_env` or `url_file`, and `token_env` or `token_file`.
  WebTarget(const ConfigSection& section, const std::string& name, std::string_view path = "");

  /// Throws ServiceError if it is out of reach.
  line::Refusal post(const std::string& json, const Context& ctx) const;
  std::string check(const Context& ctx) const;

 private:
  std::string url_;
  std::string name_;
  std::string token_;
};

}  // namespace andon::plant
