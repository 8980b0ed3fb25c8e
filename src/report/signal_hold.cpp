#include "report/signal_hold.hpp"

#include <unistd.h>

#include <atomic>

namespace andon {
namespace {

std::mutex holder;
std::atomic<unsigned> arrived;  // a bit for each signal

void remember(int signal) { arrived |= 1U << signal; }

}  // namespace

SignalHold::SignalHold() : only_holder_(holder) {
  struct sigaction holding = {};
  holding.sa_handler = remember;
  holding.sa_flags = SA_RESTART;
  for (std::size_t i = 0; i < kSignals.size(); ++i) ::sigaction(kSignals[i], &holding, &earlier_[i]);
}

SignalHold::~SignalHold() {
  for (std::size_t i = 0; i < kSignals.size(); ++i) ::sigaction(kSignals[i], &earlier_[i], nullptr);
  const unsigned pending = arrived.exchange(0);
  for (const int signal : kSignals) {
    if ((pending & (1U << signal)) != 0) ::kill(::getpid(), signal);
  }
}

}  // namespace andon
