#pragma once

#include <cstddef>
#include <span>

#include "data/picture.hpp"
#include "numeric/matrix.hpp"

namespace andon {

/// A feature vector for each cell of a grid that covers a whole image.
struct PatchGrid {
  std::size_t width = 0;
  std::size_t height = 0;
  Matrix patches;  // from the top left, row by row

  PatchGrid() = default;
  PatchGrid(std::size_t across, std::size_t down, std::size_t channels)
      : width(across), height(down), patches(across * down, channels) {}

  std::size_t channels() const { return patches.cols(); }
  std::span<float> at(std::size_t x, std::size_t y) { return patches.row(y * width + x); }
  std::span<const float> at(std::size_t x, std::size_t y) const { return patches.row(y * width + x); }
};

/// Each new cell is the mean of the old ones that it touches.
PatchGrid pooled(const PatchGrid& grid, std::size_t width, std::size_t height);

/// Each cell becomes the mean of itself and those around it.
PatchGrid smoothed(const PatchGrid& grid);

/// The channels of all, on the first one's cells.
PatchGrid stacked(std::span<const PatchGrid> grids);

/// Scales every row to a length of 1, unless it is zero.
void normalise_rows(Matrix& rows);

/// The mean of the highest `share` of a map, and at least its peak.
float mean_of_highest(const Picture& map, double share);

}  // namespace andon
