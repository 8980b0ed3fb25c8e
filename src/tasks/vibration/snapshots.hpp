// Cuts recordings into snapshots of about a second, and finds what would make one unfit to judge.
#pragma once

#include <functional>

#include "data/recording.hpp"
#include "numeric/matrix.hpp"

namespace andon {

struct Trouble {
  std::string cause;  // "clipped", "silent" and so on; empty for none
  std::string detail;
  bool leaves_signal = false;  // so a fault may still be found in it, though never ruled out

  explicit operator bool() const { return !cause.empty(); }
};

struct Snapshot {
  double sample_rate = 0;
  double start_seconds = 0;
  bool is_last = true;  // of its recording
  Matrix samples;       // a row for each channel
  Trouble trouble;
};

using OpenRecording = std::function<std::unique_ptr<Recording>()>;

/// Gives at least one snapshot, and the last takes the rest. A slow shaft has longer ones, which hold enough turns.
/// A recording that cannot be read ends with a snapshot that has no samples, and says why.
void cut_snapshots(const OpenRecording& open, double shaft_hertz, const std::function<void(Snapshot)>& take);

/// Looks for gaps, silence and clipping. Channels have the names of the schema's columns, as far as it has any.
Trouble trouble_in(const Matrix& samples, const Schema& channels);

std::string channel_name(const Schema& channels, std::size_t channel);

}  // namespace andon
