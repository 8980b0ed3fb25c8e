// What Andon knows of a machine's vibration, and how it judges one snapshot by that.
#pragma once

#include "engine/curve_detector.hpp"
#include "engine/item_findings.hpp"
#include "tasks/vibration/diagnosis.hpp"
#include "tasks/vibration/snapshots.hpp"

namespace andon {

/// One channel in the healthy snapshots. Levels are natural logarithms of amplitudes.
struct HealthyChannel {
  float level = 0;
  float quietest = 0;
  std::vector<float> spectrum_low;  // the range of the levels in Welch's bins
  std::vector<float> spectrum_high;
  std::vector<float> envelope;      // as Diagnosis has it, the mean; empty without a bearing
  std::vector<float> shaft_levels;  // the highest of each order; empty without a speed
};

struct HealthyVibration {
  double sample_rate = 0;
  std::size_t frame_size = 0;  // the samples in each item of the detector
  std::size_t shortest = 0;    // snapshot, in samples
  std::vector<HealthyChannel> channels;
  CurveDetector detector;
};

struct JudgedSnapshot {
  JudgedItem item;  // without its row and id
  Trouble trouble;
  double sample_rate = 0;
  double start_seconds = 0;
  /// These two are of the item's channel. The spectrum is empty if nothing could be measured.
  std::vector<float> spectrum;
  Diagnosis diagnosis;
};

struct VibrationModel {
  Schema channels;
  std::optional<double> table_rate;  // if recordings are tables of samples
  Bearing bearing;
  std::optional<HealthyVibration> healthy;
  double false_alarm_rate = 0;

  std::unique_ptr<Recording> open(const std::string& path, const ReadOptions& options, const Context& ctx) const;
  /// Gives the snapshot's own trouble, or how it differs in form from the healthy ones.
  Trouble trouble_with(const Snapshot& snapshot) const;
  JudgedSnapshot judge(const Snapshot& snapshot, const Context& ctx) const;
  /// Gives words such as "level of channel 1 from 400 to 800 Hz".
  std::string name_of(const Feature& feature) const;
};

/// Cuts the samples into frames, of which the last may overlap the one before.
std::vector<Curves> frames_of(const Matrix& samples, std::size_t size);
/// The levels in Welch's bins.
std::vector<float> level_spectrum(std::span<const float> signal);
double decibels(double level);
/// Gives a text such as "9.6 kHz".
std::string hertz_text(double hertz);

/// Puts the trouble in the item's words. The item keeps its score only if that alarms all the same.
void note_trouble(JudgedSnapshot& judged, const Trouble& trouble, double false_alarm_rate);

std::string serialise(const VibrationModel& model);
VibrationModel vibration_model_in(const Reader& in);

}  // namespace andon
