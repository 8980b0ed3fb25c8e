// Writes made-up cycles of a press that seats a bush. Of the last 200, one bush goes in askew, one has no interference,
// one cycle is broken off, and the ram's return slowly gets later.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <numbers>
#include <utility>

#include "noise.hpp"

namespace {

constexpr int kCycles = 500;
constexpr int kAskew = 340;
constexpr int kLoose = 385;
constexpr int kBrokenOff = 410;
constexpr int kSlowsFrom = 420;
constexpr double kRowSeconds = 0.01;

class Press {
 public:
  Press(std::FILE* file, Noise& noise) : file_(file), noise_(noise) {}

  void write_cycle(int cycle) {
    cycle_ = cycle;
    row_ = 0;
    const double friction = (cycle == kLoose ? 0.3 : 1) * (6 + noise_(0.3));
    const double seat = 14 + noise_(0.2);
    write_step("approach", 40 + noise_(3), [](double along) { return std::pair(30 * along, 0.0); });
    write_step("press", cycle == kBrokenOff ? 35 : 80 + noise_(4), [&](double along) {
      along *= cycle == kBrokenOff ? 0.45 : 1;
      const double askew = cycle == kAskew ? 3 * std::exp(-std::pow((along - 0.2) / 0.08, 2)) : 0;
      return std::pair(30 + 12 * along, friction * std::sqrt(along) + askew + (seat - friction) * std::pow(along, 20));
    });
    if (cycle == kBrokenOff) return;
    write_step("hold", 25, [&](double along) { return std::pair(42.0, seat * (1 - 0.03 * along)); });
    write_step("return", 35 + noise_(1) + 0.1 * std::max(0, cycle - kSlowsFrom), [&](double along) {
      return std::pair(21 + 21 * std::cos(std::numbers::pi * along), seat * std::exp(-25 * along));
    });
  }

 private:
  /// `course` gives the stroke and the force, from 0 to 1 along the step.
  template <class Course>
  void write_step(const char* step, double length, Course course) {
    const long rows = std::lround(length);
    for (long k = 0; k < rows; ++k, ++row_) {
      const auto [stroke, force] = course(static_cast<double>(k) / static_cast<double>(rows - 1));
      const double shown_stroke = stroke + noise_(0.02);
      std::fprintf(file_, "%d,%s,%.2f,%.2f,%.2f\n", cycle_, step, row_ * kRowSeconds, shown_stroke,
                   force + noise_(0.08));
    }
  }

  std::FILE* file_;
  Noise& noise_;
  int cycle_ = 0;
  int row_ = 0;
};

}  // namespace

/// The first 300 cycles go into the first file.
int main(int count, char** arguments) {
  constexpr int kGoodCycles = 300;
  if (count != 3) {
    std::fputs("Usage: andon_demo_press GOOD.csv TODAY.csv\n", stderr);
    return 2;
  }
  Noise noise;
  for (const int part : {1, 2}) {
    std::FILE* file = std::fopen(arguments[part], "w");
    if (file == nullptr) {
      std::perror(arguments[part]);
      return 1;
    }
    std::fputs("Cycle,Step,Time [s],Stroke [mm],Force [kN]\n", file);
    Press press(file, noise);
    for (int cycle = part == 1 ? 1 : kGoodCycles + 1; cycle <= (part == 1 ? kGoodCycles : kCycles); ++cycle)
      press.write_cycle(cycle);
    if (std::fclose(file) != 0) return 1;
  }
}
