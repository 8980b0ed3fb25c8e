#include "stop_signals.hpp"

#include <atomic>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <ctime>

namespace andon::cli {
namespace {

/// `timeout` signals its child and then the whole group, which is still one request.
constexpr std::int64_t kEchoMilliseconds = 100;

std::atomic<int> first_signal;
std::atomic<std::int64_t> first_arrival;

void die_by(int signal) {
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void on_signal(int signal) {
  timespec clock{};
  ::clock_gettime(CLOCK_MONOTONIC, &clock);
  const std::int64_t now = clock.tv_sec * 1000 + clock.tv_nsec / 1'000'000;
  std::int64_t first = 0;
  if (first_arrival.compare_exchange_strong(first, now)) {
    first_signal = signal;
  } else if (now - first > kEchoMilliseconds) {
    die_by(signal);
  }
}

}  // namespace

void catch_stop_signals() {
  struct sigaction catching = {};  // without SA_RESTART, so that a call blocked on a pipe returns
  catching.sa_handler = on_signal;
  for (const int signal : {SIGHUP, SIGINT, SIGTERM}) {
    struct sigaction earlier = {};
    ::sigaction(signal, nullptr, &earlier);
    if (earlier.sa_handler != SIG_IGN) ::sigaction(signal, &catching, nullptr);
  }
}

bool stop_requested() { return first_signal != 0; }

void die_if_stopped() {
  std::fflush(stdout);
  if (stop_requested()) die_by(first_signal);
}

}  // namespace andon::cli
