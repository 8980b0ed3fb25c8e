// A script of assets/bridges, which does in Python what Debian has no C++ library for. Both sides write JSON Lines.
// Secrets go that way too, so that no other user sees them among the arguments.
#pragma once

#include <sys/types.h>

#include "core/context.hpp"
#include "core/descriptor.hpp"
#include "services/service.hpp"

namespace andon::plant {

/// Everything throws ServiceError if the script has failed, has ended, or has been silent for two minutes.
class Bridge {
 public:
  /// Without a `python`, it takes $ANDON_PYTHON, or else the one beside this program, or else that on the PATH.
  Bridge(std::string_view script, std::string python, const Json& request);
  Bridge(const Bridge&) = delete;
  Bridge& operator=(const Bridge&) = delete;
  /// The script ends when its input does, and so also when this program is killed.
  ~Bridge();

  void send(const Json& message);
  /// Gives what has come, after waiting at most so long for it.
  std::vector<Json> receive(double seconds);
  /// Hands over each message up to the one that says "done".
  void finish(const std::function<void(const Json& message)>& take, const Context& ctx);

 private:
  std::string python_;
  Descriptor socket_;
  pid_t child_ = 0;
  std::string unread_;
  std::string failure_;
  double heard_at_ = 0;
};

}  // namespace andon::plant
