#include "tasks/images/packed_patches.hpp"

#include <algorithm>
#include <cmath>

namespace andon {

PackedPatches::PackedPatches(const PatchGrid& grid)
    : width_(grid.width),
      lowest_(grid.channels(), HUGE_VALF),
      steps_(grid.channels()),
      counts_(grid.patches.values().size()) {
  const std::span<const float> values = grid.patches.values();
  const std::size_t channels = grid.channels();
  for (std::size_t i = 0; i < values.size(); ++i) lowest_[i % channels] = std::min(lowest_[i % channels], values[i]);
  for (std::size_t i = 0; i < values.size(); ++i)
    steps_[i % channels] = std::max(steps_[i % channels], (values[i] - lowest_[i % channels]) / UINT8_MAX);
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (const float step = steps_[i % channels]; std::isnormal(step))
      counts_[i] = static_cast<std::uint8_t>(std::lround((values[i] - lowest_[i % channels]) / step));
  }
}

PackedPatches::PackedPatches(const Reader& in, std::size_t channels)
    : width_(in.count("width")),
      lowest_(in.array<float>("lowest", channels)),
      steps_(in.array<float>("steps", channels)),
      counts_(in.array<std::uint8_t>("counts")) {
  Reader::require(width_ > 0 && width_ <= counts_.size() && counts_.size() % (width_ * channels) == 0, "width");
}

PatchGrid PackedPatches::unpacked() const {
  const std::size_t channels = steps_.size();
  PatchGrid grid(width_, counts_.size() / channels / width_, channels);
  for (std::size_t p = 0; p < grid.patches.rows(); ++p) {
    for (std::size_t c = 0; c < channels; ++c)
      grid.patches(p, c) = lowest_[c] + steps_[c] * static_cast<float>(counts_[p * channels + c]);
  }
  return grid;
}

void PackedPatches::save(Writer out) const {
  out.count("width", width_);
  out.array("lowest", lowest_);
  out.array("steps", steps_);
  out.array("counts", counts_);
}

}  // namespace andon
