#include "monitor/feed.hpp"

#include <poll.h>

namespace andon::monitor {

void pause(double seconds) { ::poll(nullptr, 0, static_cast<int>(1000 * seconds)); }

}  // namespace andon::monitor
