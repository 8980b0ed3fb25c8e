// SIGINT, SIGTERM and SIGHUP: the first asks the work to stop, and a second kills at once.
#pragma once

namespace andon::cli {

/// Leaves alone a signal that the parent ignores, as nohup does.
void catch_stop_signals();
bool stop_requested();
/// Dies by the signal that came, if any, so that a calling script stops too.
void die_if_stopped();

}  // namespace andon::cli
