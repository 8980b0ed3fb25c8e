// Writes made-up snapshots of a motor's vibration, one a day. The outer race of its bearing starts to spall on day 45.
#include <sndfile.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <filesystem>
#include <numbers>
#include <string>
#include <vector>

#include "noise.hpp"

namespace {

constexpr int kDays = 70;
constexpr int kSpallFromDay = 45;
constexpr int kSampleRate = 25600;
constexpr double kOuterRaceOrder = 3.585;  // of a 6205
constexpr double kTurn = 2 * std::numbers::pi;

/// A resonance of the housing, which noise and impacts set ringing.
class Resonance {
 public:
  Resonance(double hertz, double decay)
      : pull_(2 * decay * std::cos(kTurn * hertz / kSampleRate)), drag_(decay * decay) {}

  double operator()(double force) {
    const double next = force + pull_ * last_ - drag_ * before_;
    before_ = last_;
    return last_ = next;
  }

 private:
  double pull_;
  double drag_;
  double last_ = 0;
  double before_ = 0;
};

std::vector<float> snapshot(int day, Noise& noise) {
  const double shaft = (1478 + noise(4)) / 60;
  const double load = 1 + noise(0.04);
  const double spall = 0.03 * std::max(0, day - kSpallFromDay);
  Resonance frame(900, 0.96);
  Resonance housing(4300, 0.93);
  double next_impact = noise.uniform() / (kOuterRaceOrder * shaft);
  std::vector<float> samples(kSampleRate);
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const double time = static_cast<double>(i) / kSampleRate;
    const bool strikes = time >= next_impact;
    if (strikes) next_impact += (1 + noise(0.005)) / (kOuterRaceOrder * shaft);
    const double turning = 0.02 * std::sin(kTurn * shaft * time) + 0.008 * std::sin(2 * kTurn * shaft * time);
    samples[i] = static_cast<float>(
        turning + load * (frame(noise(0.003)) + housing(noise(0.01) + (strikes ? spall : 0))) + noise(0.01));
  }
  return samples;
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 2) {
    std::fputs("Usage: andon_demo_bearing FOLDER\n", stderr);
    return 2;
  }
  const std::filesystem::path folder = arguments[1];
  std::error_code ignored;
  std::filesystem::create_directories(folder, ignored);
  Noise noise;
  for (int day = 1; day <= kDays; ++day) {
    const std::filesystem::path path = folder / ("day-" + std::to_string(day) + ".wav");
    SF_INFO info{.samplerate = kSampleRate, .channels = 1, .format = SF_FORMAT_WAV | SF_FORMAT_FLOAT};
    SNDFILE* file = sf_open(path.c_str(), SFM_WRITE, &info);
    if (file == nullptr || sf_write_float(file, snapshot(day, noise).data(), kSampleRate) != kSampleRate ||
        sf_close(file) != 0) {
      std::perror(path.c_str());
      return 1;
    }
  }
}
