// Prints the seconds that a method takes to measure every frame of a recording on one thread, and then the features.
// Usage: andon_curve_features METHOD FILE FRAME_SIZE
#include <fmt/format.h>

#include <chrono>

#include "data/recording.hpp"
#include "methods/catalogue.hpp"
#include "methods/curve/curve_features.hpp"

int main(int count, char** arguments) try {
  using namespace andon;
  if (count != 4) return 2;
  const CurveFeatures* features = method_named(arguments[1]).curve_features;
  const std::unique_ptr<Recording> recording = open_audio(arguments[2]);
  const std::size_t size = std::stoul(arguments[3]);
  std::vector<Curves> frames;
  for (std::vector<std::vector<float>> samples; features != nullptr;) {
    samples.assign(recording->channels, {});
    recording->read(size, samples);
    if (samples[0].size() < size) break;
    for (Curves& frame = frames.emplace_back(); const std::vector<float>& channel : samples)
      frame.values.append({channel.data(), 1, size, size});
  }
  std::vector<float> values;
  const auto start = std::chrono::steady_clock::now();
  for (const Curves& frame : frames) features->measure(frame, {}, values);
  fmt::print("{}\n{}\n", std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(),
             fmt::join(values, " "));
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 2;
}
