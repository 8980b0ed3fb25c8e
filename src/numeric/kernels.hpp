// The inner loops, on Highway with run-time dispatch. Each row's arithmetic is the same whatever rows come with it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "numeric/matrix.hpp"

namespace andon::kernels {

/// Vectors laid out for products with many rows: groups of kWidth, each a line of offsets and then a line per
/// dimension.
class Panels {
 public:
  static constexpr std::size_t kWidth = 32;

  Panels() = default;
  /// One vector per row of `vectors`. The last group is padded with zero vectors whose offset is `padding`.
  Panels(MatrixView vectors, float scale, std::span<const float> offsets, float padding);

  std::size_t size() const { return size_; }
  std::size_t dimensions() const { return dimensions_; }
  /// The group that starts at vector `first`.
  const float* group(std::size_t first) const { return lines_[first / kWidth * (dimensions_ + 1)].lanes; }

 private:
  struct alignas(64) Line {
    float lanes[kWidth];
  };

  std::size_t size_ = 0;
  std::size_t dimensions_ = 0;
  std::vector<Line> lines_;
};

/// out[i * panels.size() + j] = offset j + row i . vector j
void multiply(MatrixView rows, const Panels& panels, float* out);

/// out[i * panels.size() + j] = offset j + |row i - vector j|^2
void squared_distances(MatrixView rows, const Panels& panels, float* out);

/// out[i] = the sum of the squares of row i of `multiply`, where vector j is zero after dimension j. Needs a padding of
/// 0.
void triangular_norms(MatrixView rows, const Panels& panels, float* out);

struct Match {
  float value;
  std::uint32_t index;
};

/// The `keep` least results of `multiply` for each row, rising; the lower index wins a tie.
void least_products(MatrixView rows, const Panels& panels, std::size_t keep, Match* out);

/// The same for |row i - vector j|^2, which takes twice the arithmetic and cancels no digits. The panels have a scale
/// of -2, so that they serve both, and their offsets do not count.
void least_distances(MatrixView rows, const Panels& panels, std::size_t keep, Match* out);

/// A tree is its splits in preorder, over leaves numbered from left to right. A row starts at leaf 0, and a split sends
/// a row that is at `first_leaf` on to `right_leaf` if its column is at least `threshold`.
struct Split {
  std::uint32_t column;
  float threshold;
  std::int32_t first_leaf;
  std::int32_t right_leaf;
};

inline constexpr std::size_t kTreeBlock = 128;

/// `columns` holds kTreeBlock rows, column after column; `leaves` receives a leaf for each.
void find_leaves(const float* columns, std::span<const Split> tree, std::int32_t* leaves);

struct Addend {
  std::uint32_t column;
  float weight;
};

/// Each run of `length` addends makes one column of `sums` from `columns`. Both are laid out as for `find_leaves`.
void combine_columns(const float* columns, std::span<const Addend> addends, std::size_t length, float* sums);

}  // namespace andon::kernels
