#include "methods/image/patch_grid.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "numeric/spans.hpp"

namespace andon {
namespace {

void average(const PatchGrid& grid, const Box& cells, std::span<float> mean) {
  const float weight = 1.0F / static_cast<float>(cells.width * cells.height);
  for (std::size_t y = cells.y; y < cells.y + cells.height; ++y) {
    for (std::size_t x = cells.x; x < cells.x + cells.width; ++x) {
      const float* patch = grid.at(x, y).data();
#pragma omp simd
      for (std::size_t c = 0; c < mean.size(); ++c) mean[c] += weight * patch[c];
    }
  }
}

}  // namespace

PatchGrid pooled(const PatchGrid& grid, std::size_t width, std::size_t height) {
  PatchGrid result(width, height, grid.channels());
  for (std::size_t y = 0; y < height; ++y) {
    for (std::size_t x = 0; x < width; ++x) {
      const std::size_t left = x * grid.width / width;
      const std::size_t top = y * grid.height / height;
      const std::size_t right = ((x + 1) * grid.width + width - 1) / width;
      const std::size_t bottom = ((y + 1) * grid.height + height - 1) / height;
      average(grid, {left, top, right - left, bottom - top}, result.at(x, y));
    }
  }
  return result;
}

PatchGrid smoothed(const PatchGrid& grid) {
  PatchGrid result(grid.width, grid.height, grid.channels());
  for (std::size_t y = 0; y < grid.height; ++y) {
    for (std::size_t x = 0; x < grid.width; ++x) {
      const std::size_t left = x - std::min<std::size_t>(x, 1);
      const std::size_t top = y - std::min<std::size_t>(y, 1);
      average(grid, {left, top, std::min(x + 2, grid.width) - left, std::min(y + 2, grid.height) - top},
              result.at(x, y));
    }
  }
  return result;
}

PatchGrid stacked(std::span<const PatchGrid> grids) {
  std::size_t channels = 0;
  for (const PatchGrid& grid : grids) channels += grid.channels();
  PatchGrid result(grids[0].width, grids[0].height, channels);
  for (std::size_t y = 0; y < result.height; ++y) {
    for (std::size_t x = 0; x < result.width; ++x) {
      auto out = result.at(x, y).begin();
      for (const PatchGrid& grid : grids) {
        out = std::ranges::copy(grid.at(x * grid.width / result.width, y * grid.height / result.height), out).out;
      }
    }
  }
  return result;
}

void normalise_rows(Matrix& rows) {
  for (std::size_t i = 0; i < rows.rows(); ++i) {
    const auto length = static_cast<float>(std::sqrt(squared_norm(rows.row(i))));
    if (length > 0) change_each(rows.row(i), [scale = 1 / length](float value) { return scale * value; });
  }
}

float mean_of_highest(const Picture& map, double share) {
  std::vector<float> highest(std::max<std::size_t>(1, std::lround(share * static_cast<double>(map.values.size()))));
  std::ranges::partial_sort_copy(map.values, highest, std::greater{});
  return static_cast<float>(std::accumulate(highest.begin(), highest.end(), 0.0) / static_cast<double>(highest.size()));
}

}  // namespace andon
