// Prometheus's text format.
#pragma once

#include <map>
#include <mutex>

#include "line/state_store.hpp"

namespace andon::serve {

class RequestMetrics {
 public:
  void add(const std::string& operation, int status, double seconds);
  /// Gives these metrics, with those of the runs and the assets.
  std::string text(const line::StateStore& state_store) const;

 private:
  mutable std::mutex mutex_;
  std::map<std::pair<std::string, int>, std::size_t> requests_;
  std::map<std::string, double> seconds_;
};

}  // namespace andon::serve
