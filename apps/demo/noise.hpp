#pragma once

#include <random>

/// The standard fixes mt19937's output but not that of its distributions, so these are spelled out.
class Noise {
 public:
  /// Nearly normal: the sum of twelve uniform numbers.
  double operator()(double deviation) {
    double sum = -6;
    for (int i = 0; i < 12; ++i) sum += uniform();
    return deviation * sum;
  }
  double uniform() { return static_cast<double>(engine_()) / 0x1p32; }

 private:
  std::mt19937 engine_{101};
};
