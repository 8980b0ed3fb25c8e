#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "core/context.hpp"

namespace andon::cli {

/// Removes control characters, which a file could use to drive the terminal.
std::string printable(std::string_view text);

/// Warnings on stderr and, if that is a terminal and the work is long, one line of progress.
class Terminal {
 public:
  Terminal();
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  ~Terminal() { clear(); }

  /// The context's callbacks are valid while this object lives.
  void attach(Context& ctx);
  void clear();

 private:
  void show(std::string_view task, double fraction);

  bool interactive_;
  bool showing_ = false;
  std::string task_;
  std::chrono::steady_clock::time_point started_;
  std::chrono::steady_clock::time_point shown_;
};

}  // namespace andon::cli
