#include "tasks/vibration/snapshots.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/error.hpp"
#include "core/text.hpp"
#include "methods/curve/curve_features.hpp"

namespace andon {
namespace {

constexpr double kSnapshotTurns = 30;
constexpr double kLongestSnapshot = 60;           // seconds
constexpr double kMostSnapshotSamples = 1 << 23;  // of all channels
constexpr std::size_t kLeastSnapshotSamples = 4 * kSpectrumWindow;
constexpr std::size_t kDropoutParts = 20;  // a twentieth of the snapshot without a change
constexpr std::size_t kLeastClipped = 6;   // samples, and a two-thousandth of all
constexpr std::size_t kClippedParts = 2000;
constexpr std::size_t kPileUp = 4;

std::size_t snapshot_size(const Recording& recording, double shaft_hertz) {
  const double seconds =
      shaft_hertz > 0 ? std::clamp(std::floor(kSnapshotTurns / shaft_hertz), 1.0, kLongestSnapshot) : 1;
  const double size =
      std::min(seconds * recording.sample_rate, kMostSnapshotSamples / static_cast<double>(recording.channels));
  return std::max(static_cast<std::size_t>(size), kLeastSnapshotSamples);
}

std::size_t longest_standstill(std::span<const float> signal) {
  std::size_t longest = 1;
  for (std::size_t i = 1, run = 1; i < signal.size(); ++i) {
    run = signal[i] == signal[i - 1] ? run + 1 : 1;
    longest = std::max(longest, run);
  }
  return longest;
}

/// A signal thins out towards its extreme, and a clipped one piles up there. `side` is 1 for the top, and else -1.
bool is_clipped(std::span<const float> signal, float side) {
  float extreme = -HUGE_VALF;
  float next = -HUGE_VALF;
  for (const float sample : signal) {
    const float value = side * sample;
    if (value > next && value != extreme) next = value > extreme ? std::exchange(extreme, value) : value;
  }
  const auto at_extreme = static_cast<std::size_t>(std::ranges::count(signal, side * extreme));
  return at_extreme >= std::max(kLeastClipped, signal.size() / kClippedParts) &&
         at_extreme > kPileUp * static_cast<std::size_t>(std::ranges::count(signal, side * next));
}

}  // namespace

void cut_snapshots(const OpenRecording& open, double shaft_hertz, const std::function<void(Snapshot)>& take) {
  std::unique_ptr<Recording> recording;
  std::vector<std::vector<float>> held;
  std::size_t size = 0;
  for (Snapshot snapshot{.is_last = false}; !snapshot.is_last;) {
    try {
      if (!recording) {
        recording = open();
        held.resize(recording->channels);
        size = snapshot_size(*recording, shaft_hertz);
        snapshot.sample_rate = recording->sample_rate;
      }
      recording->read(2 * size - held[0].size(), held);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::bad_data) throw;
      const std::string_view why = error.what();
      return take(
          {.start_seconds = snapshot.start_seconds,
           .trouble = {"unreadable", fmt::format("the file is unreadable ({})", why.substr(0, why.size() - 1))}});
    }
    snapshot.is_last = held[0].size() < 2 * size;
    Snapshot own = snapshot;
    own.samples = Matrix(held.size(), snapshot.is_last ? held[0].size() : size);
    for (std::size_t c = 0; c < held.size(); ++c) {
      const auto end = held[c].begin() + static_cast<std::ptrdiff_t>(own.samples.cols());
      std::copy(held[c].begin(), end, own.samples.row(c).begin());
      held[c].erase(held[c].begin(), end);
    }
    if (own.is_last && recording->is_cut) own.trouble = {"cut", "the file was cut off before its end", true};
    if (own.is_last && recording->is_mistimed)
      own.trouble = {"sample rate",
                     fmt::format("its times show that rows are missing, or that it was not sampled at {:.0f} Hz",
                                 own.sample_rate)};
    take(std::move(own));
    snapshot.start_seconds += static_cast<double>(size) / snapshot.sample_rate;
  }
}

std::string channel_name(const Schema& channels, std::size_t channel) {
  return channel < channels.columns.size() ? shortened(channels.columns[channel].name)
                                           : fmt::format("channel {}", channel + 1);
}

Trouble trouble_in(const Matrix& samples, const Schema& channels) {
  constexpr float kLargestSample = 1e12;  // whose square is still a float
  if (samples.cols() < kSpectrumWindow)
    return {"cut", "the recording is cut short, at " + counted(samples.cols(), "sample")};
  Trouble clipping;
  for (std::size_t c = 0; c < samples.rows(); ++c) {
    const std::span<const float> signal = samples.row(c);
    const std::string name = channel_name(channels, c);
    if (!std::ranges::all_of(signal, [](float sample) { return std::abs(sample) < kLargestSample; }))
      return {"gaps", name + " has samples that are missing or no readings"};
    const std::size_t still = longest_standstill(signal);
    if (still > signal.size() / kDropoutParts)
      return {"silent", name + (still == signal.size() ? " is silent" : " falls silent for a while")};
    if (!clipping && (is_clipped(signal, 1) || is_clipped(signal, -1)))
      clipping = {"clipped", name + " is clipped at the end of its range", true};
  }
  return clipping;
}

}  // namespace andon
