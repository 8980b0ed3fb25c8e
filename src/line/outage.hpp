#pragma once

#include <algorithm>

#include "core/context.hpp"
#include "line/state_store.hpp"

namespace andon::line {

/// Spaces the tries at a service that is away or refuses, and tells of each cause once.
class Outage {
 public:
  bool may_try() const { return now() >= next_try_; }

  void failed(const std::string& cause, const Context& ctx) {
    if (std::ranges::count(causes_, cause) == 0) ctx.warn(causes_.emplace_back(cause) + " The watch keeps trying.");
    wait_ = std::clamp(2 * wait_, kFirstWait, kLongestWait);
    next_try_ = now() + wait_;
  }

  void over(const std::string& news, const Context& ctx) {
    if (!causes_.empty()) ctx.warn(news);
    *this = {};
  }

 private:
  static constexpr double kFirstWait = 0.1;  // seconds
  static constexpr double kLongestWait = 10;

  std::vector<std::string> causes_;
  double wait_ = 0;
  double next_try_ = 0;
};

}  // namespace andon::line
