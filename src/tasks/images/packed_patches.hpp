#pragma once

#include "core/archive.hpp"
#include "methods/image/patch_grid.hpp"

namespace andon {

/// A grid at eight bits a value, on a scale for each channel. That moves a patch by under a hundredth of its length.
class PackedPatches {
 public:
  explicit PackedPatches(const PatchGrid& grid);
  PackedPatches(const Reader& in, std::size_t channels);

  PatchGrid unpacked() const;
  std::size_t bytes() const { return counts_.size(); }
  void save(Writer out) const;

 private:
  std::size_t width_;
  std::vector<float> lowest_;  // these two are for each channel
  std::vector<float> steps_;
  std::vector<std::uint8_t> counts_;
};

}  // namespace andon
