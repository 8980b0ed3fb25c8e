#pragma once

#include <algorithm>

#include "core/context.hpp"
#include "monitor/home.hpp"

namespace andon::monitor {

/// Spaces the tries at a service that is away, and tells of the outage once.
class Outage {
 public:
  bool may_try() const { return now() >= next_try_; }

  void failed(const std::string& cause, const Context& ctx) {
    if (wait_ == 0) ctx.warn(cause + " The watch keeps trying.");
    wait_ = std::clamp(2 * wait_, kFirstWait, kLongestWait);
    next_try_ = now() + wait_;
  }

  void over(const std::string& news, const Context& ctx) {
    if (std::exchange(wait_, 0) > 0) ctx.warn(news);
  }

 private:
  static constexpr double kFirstWait = 0.1;  // seconds
  static constexpr double kLongestWait = 10;

  double wait_ = 0;
  double next_try_ = 0;
};

}  // namespace andon::monitor
