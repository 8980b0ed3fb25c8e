#include "monitor/feed.hpp"

#include <fmt/core.h>
#include <poll.h>

#include "core/text.hpp"

namespace andon::monitor {

std::string Message::place() const {
  return topic.empty() ? fmt::format("Line {}", line) : fmt::format("A message on '{}'", shortened(topic));
}

void pause(double seconds) { ::poll(nullptr, 0, static_cast<int>(1000 * seconds)); }

}  // namespace andon::monitor
