#pragma once

#include <span>
#include <vector>

#include "methods/stage.hpp"

namespace andon {

/// The routine starts, stops and changes of mode in a healthy series. A series starts afresh at each: their transients
/// would otherwise set the threshold, and hide every fault that is gentler than a shutdown.
class Switches {
 public:
  Switches() = default;
  /// A switch is a large and lasting jump that happens at least twice, though on few of the rows.
  explicit Switches(const Training& healthy);
  Switches(const Reader& in, std::size_t cols);
  void save(Writer out) const;

  /// Whether the step between two rows has the direction and about the size of a routine switch.
  bool matches(std::span<const float> before, std::span<const float> after) const;

 private:
  bool is_large(std::span<const float> before, std::span<const float> after) const;
  /// In each column's usual jumps; 0 at a gap, and where it is mere noise.
  std::vector<float> jump(std::span<const float> before, std::span<const float> after) const;

  std::vector<float> factors_;  // 1 over each column's usual jump; 0 for a category or a constant
  Matrix jumps_;
};

}  // namespace andon
