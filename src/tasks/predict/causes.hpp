// Which columns a blend's answers rest on.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "tasks/predict/blend.hpp"

namespace andon {

/// Encoded rows, and a blend that was fitted without them.
struct HeldOut {
  const Blend* blend = nullptr;
  Training examples;
};

/// Gives each input its share of how much the error grows when it is shuffled (Breiman, 2001). Only `candidates` are
/// tried. All shares are 0 if none matters.
std::vector<double> importance_by_shuffling(std::span<const HeldOut> folds, std::span<const std::size_t> candidates,
                                            const Context& ctx);

/// Names the input that speaks most for the fault in a row, among those that matter most to the model.
class CauseFinder {
 public:
  CauseFinder() = default;
  /// `healthy` are encoded rows of the first class.
  CauseFinder(const Training& healthy, std::span<const double> importance);
  CauseFinder(const Reader& in, std::size_t inputs);
  void save(Writer out) const;

  /// Blames, in a `suspicious` row, the input whose typical healthy value would lower the odds of the fault most. In
  /// other rows that is not worth its cost, so it blames the input furthest from that value.
  std::vector<std::uint32_t> blame(const Blend& blend, MatrixView rows, std::span<const std::size_t> suspicious,
                                   const Context& ctx) const;

 private:
  std::vector<std::uint32_t> inputs_;
  std::vector<float> typical_;
  std::vector<float> weights_;  // importance over spread
};

}  // namespace andon
