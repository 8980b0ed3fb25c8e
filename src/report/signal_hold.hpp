#pragma once

#include <array>
#include <csignal>
#include <mutex>

namespace andon {

/// Puts off the signals that stop a program for as long as it lives, then raises those that came. It catches rather
/// than blocks them, since a mask covers one thread only and a worker thread would take the signal instead.
class SignalHold {
 public:
  SignalHold();
  SignalHold(const SignalHold&) = delete;
  SignalHold& operator=(const SignalHold&) = delete;
  ~SignalHold();

 private:
  static constexpr std::array kSignals{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

  std::scoped_lock<std::mutex> only_holder_;
  std::array<struct sigaction, kSignals.size()> earlier_{};
};

}  // namespace andon
