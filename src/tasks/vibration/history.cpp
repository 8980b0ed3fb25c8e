#include "tasks/vibration/history.hpp"

#include <fmt/format.h>

#include <cmath>
#include <map>

#include "core/text.hpp"
#include "engine/curve_trainer.hpp"
#include "numeric/spectra.hpp"
#include "numeric/statistics.hpp"

namespace andon {
namespace {

constexpr double kFrameSeconds = 0.1;
constexpr std::size_t kMostKeptSamples = std::size_t{1} << 24U;
constexpr std::size_t kLeastKeptSnapshots = 8;
constexpr std::size_t kMostKeptSnapshots = 600;
constexpr std::size_t kNamedSnapshots = 3;
constexpr double kSpectrumShare = 0.02;  // of healthy snapshots, which lie beyond each side of the drawn range
constexpr float kLeastSpectrumMargin = 0.1F;

struct MeasuredChannel {
  double level = 0;
  std::vector<float> spectrum;
  Diagnosis diagnosis;
};

HealthyChannel summarise(std::span<const MeasuredChannel> snapshots) {
  const auto quantile_of = [&](double share, const auto& get) {
    std::vector<double> values(snapshots.size());
    std::ranges::transform(snapshots, values.begin(), get);
    return static_cast<float>(quantile(values, share));
  };
  HealthyChannel channel{quantile_of(0.5, [](const MeasuredChannel& own) { return own.level; }),
                         quantile_of(0, [](const MeasuredChannel& own) { return own.level; })};
  for (std::size_t k = 0; k < snapshots.front().spectrum.size(); ++k) {
    const auto level = [k](const MeasuredChannel& own) { return own.spectrum[k]; };
    channel.spectrum_low.push_back(quantile_of(kSpectrumShare, level) - kLeastSpectrumMargin);
    channel.spectrum_high.push_back(quantile_of(1 - kSpectrumShare, level) + kLeastSpectrumMargin);
  }
  for (const MeasuredChannel& own : snapshots) {
    const Diagnosis& found = own.diagnosis;
    channel.envelope.resize(std::max(channel.envelope.size(), found.envelope.size()));
    for (std::size_t k = 0; k < found.envelope.size(); ++k)
      channel.envelope[k] += found.envelope[k] / static_cast<float>(snapshots.size());
    channel.shaft_levels.resize(std::max(channel.shaft_levels.size(), found.shaft.size()), -HUGE_VALF);
    for (std::size_t k = 0; k < found.shaft.size(); ++k)
      channel.shaft_levels[k] = std::max(channel.shaft_levels[k], found.shaft[k].level);
  }
  return channel;
}

}  // namespace

void VibrationHistory::add(Snapshot snapshot, const std::string& id) {
  const Trouble trouble = model_.trouble_with(snapshot);
  if (sample_rate_ == 0) sample_rate_ = snapshot.sample_rate;
  if (trouble.cause == "channels" || (snapshot.sample_rate != 0 && snapshot.sample_rate != sample_rate_)) {
    throw Error(ErrorCode::bad_data,
                fmt::format("{} has {} at a sample rate of {:.0f} Hz, and the recordings before it {} at {:.0f} Hz",
                            shortened(id), counted(snapshot.samples.rows(), "channel"), snapshot.sample_rate,
                            model_.channels.columns.size(), sample_rate_),
                "Learn from recordings of one sample rate and the same channels");
  }
  if (trouble) {
    if (++left_out_count_ <= kNamedSnapshots)
      left_out_.push_back(fmt::format("{}, where {}", shortened(id), trouble.detail));
    return;
  }
  if (seen_++ % stride_ != 0) return;
  const std::size_t size = kept_.emplace_back(id, std::move(snapshot.samples)).samples.values().size();
  if (kept_.size() % 2 != 0 ||
      kept_.size() < std::clamp(kMostKeptSamples / size, kLeastKeptSnapshots, kMostKeptSnapshots))
    return;
  for (std::size_t k = 1; k < kept_.size() / 2; ++k) kept_[k] = std::move(kept_[2 * k]);
  kept_.resize(kept_.size() / 2);
  stride_ *= 2;
}

void VibrationHistory::cut_frames(const std::string& name, const Context& ctx) {
  const std::string troubles =
      fmt::format("{}{}", fmt::join(left_out_, "; "), left_out_count_ > left_out_.size() ? "; and others" : "");
  if (kept_.empty())
    throw Error(ErrorCode::bad_data, fmt::format("{} has no snapshot to learn from: {}", name, troubles), "");
  if (left_out_count_ > 0)
    ctx.warn(
        fmt::format("{}: Andon does not learn from {}: {}.", name, counted(left_out_count_, "snapshot"), troubles));

  std::vector<double> sizes(kept_.size());
  std::ranges::transform(kept_, sizes.begin(), [](const Kept& own) { return static_cast<double>(own.samples.cols()); });
  const double usual = quantile(sizes, 0.5);
  const auto size =
      static_cast<std::size_t>(std::clamp<double>(std::round(kFrameSeconds * sample_rate_), kSpectrumWindow, usual));
  shortest_ = static_cast<std::size_t>(quantile(sizes, 0.1));
  for (Kept& own : kept_) {
    own.first_frame = frames_.size();
    std::ranges::move(frames_of(own.samples, size), std::back_inserter(frames_));
    own.frames = frames_.size() - own.first_frame;
  }
  if (frames_.size() >= kLeastCurveItems) return;
  throw Error(
      ErrorCode::bad_data, fmt::format("{} is too short to learn from", name),
      fmt::format(
          "Give at least {:.2g} s of healthy vibration, and better some dozens of snapshots from different days",
          static_cast<double>(kLeastCurveItems * size) / sample_rate_));
}

HealthyVibration VibrationHistory::describe(const std::vector<bool>& is_frame_kept, const Context& ctx) const {
  std::vector<const Kept*> learnt;
  std::vector<std::string> odd;
  for (const Kept& own : kept_) {
    const auto first = is_frame_kept.begin() + static_cast<std::ptrdiff_t>(own.first_frame);
    const auto count =
        static_cast<std::size_t>(std::count(first, first + static_cast<std::ptrdiff_t>(own.frames), true));
    if (2 * count >= own.frames) learnt.push_back(&own);
    if (2 * count < own.frames) odd.push_back(shortened(own.id));
  }
  if (!odd.empty())
    ctx.warn(fmt::format("Andon does not learn from what is far unlike the other snapshots: {}.",
                         quoted_list(odd, kNamedSnapshots)));

  HealthyVibration healthy{
      .sample_rate = sample_rate_, .frame_size = frames_.front().values.cols(), .shortest = shortest_};
  std::map<std::size_t, std::size_t> damaged;  // snapshots, by part
  for (std::size_t c = 0; c < model_.channels.columns.size(); ++c) {
    std::vector<MeasuredChannel> measured(learnt.size());
    parallel_each(ctx, learnt.size(), [&](std::size_t i) {
      const std::span<const float> signal = learnt[i]->samples.row(c);
      measured[i] = {std::log(levels_of(signal).rms), level_spectrum(signal),
                     diagnose(signal, sample_rate_, model_.bearing)};
    });
    healthy.channels.push_back(summarise(measured));
    for (const MeasuredChannel& own : measured) {
      const std::optional<Impacts>& impacts = own.diagnosis.impacts;
      if (impacts && impacts->score >= kClearEvidence) ++damaged[impacts->part];
    }
  }
  for (const auto& [part, count] : damaged) {
    if (4 * count >= learnt.size())
      ctx.warn(fmt::format("The recordings that were learnt as healthy already show a damaged {}.", kPartNames[part]));
  }
  return healthy;
}

}  // namespace andon
