#include "line/feed.hpp"

#include <poll.h>

namespace andon::line {

void pause(double seconds) { ::poll(nullptr, 0, static_cast<int>(1000 * seconds)); }

}  // namespace andon::line
