// Products in 16-bit integers, of which a processor does twice as many as of floats. Each vector is scaled to one fixed
// length, so no sum can overflow, and the sums are exact on every processor. A product errs by about 1e-5 times the
// lengths of its two vectors.
#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <vector>

#include "numeric/matrix.hpp"

namespace andon::kernels {

/// Tests clear this, to try the kernels of processors that lack VNNI.
inline std::atomic<bool> may_use_vnni = true;

/// Vectors laid out in groups of kWidth, each with a line for every pair of dimensions.
class IntegerPanels {
 public:
  static constexpr std::size_t kWidth = 32;

  IntegerPanels() = default;
  /// The arguments are those of `Panels`.
  IntegerPanels(MatrixView vectors, float scale, std::span<const float> offsets, float padding);

  std::size_t size() const { return size_; }
  /// These three start at vector `first`. A vector's step is the value of one of its counts.
  const std::int32_t* lines(std::size_t first) const { return lines_[first / kWidth * pairs_].lanes + first % kWidth; }
  const float* steps(std::size_t first) const { return &steps_[first]; }
  const float* offsets(std::size_t first) const { return &offsets_[first]; }

 private:
  struct alignas(64) Line {
    std::int32_t lanes[kWidth];
  };

  std::size_t size_ = 0;
  std::size_t pairs_ = 0;
  std::vector<Line> lines_;
  std::vector<float> steps_;
  std::vector<float> offsets_;
};

/// out[i * panels.size() + j] = offset j + row i . vector j
void multiply(MatrixView rows, const IntegerPanels& panels, float* out);

/// out[i] = the j of the least result of `multiply` for row i. Needs an infinite padding.
void least_product(MatrixView rows, const IntegerPanels& panels, std::uint32_t* out);

}  // namespace andon::kernels
