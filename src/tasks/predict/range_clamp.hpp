// A predictor knows nothing of what it never saw, so one wild reading must not decide its answer.
#pragma once

#include <span>
#include <vector>

#include "engine/encoder.hpp"
#include "engine/scores.hpp"
#include "methods/stage.hpp"

namespace andon {

/// Holds each encoded number within its learnt range, widened by its own width on either side. A new category is a gap.
class RangeClamp {
 public:
  RangeClamp() = default;
  explicit RangeClamp(const Training& encoded);
  RangeClamp(const Reader& in, const Encoder& encoder);
  void save(Writer out) const;

  /// Returns whether the value was changed.
  bool hold(std::size_t input, float& value) const;

 private:
  std::vector<float> lows_;
  std::vector<float> highs_;
  std::vector<std::uint32_t> levels_;
};

/// Counts what a clamp held back, and the gaps.
class ClampCounter {
 public:
  explicit ClampCounter(const Encoder& encoder) : encoder_(encoder), held_(encoder.size()), gaps_(encoder.size()) {}

  void pass(const RangeClamp& range_clamp, std::span<float> row);
  /// Warns of those, and adds them to the verdict.
  void finish(const Schema& schema, Verdict& verdict, const Context& ctx) const;

 private:
  const Encoder& encoder_;
  std::size_t rows_ = 0;
  std::size_t held_rows_ = 0;
  std::vector<bool> held_;
  std::vector<std::size_t> gaps_;
};

}  // namespace andon
