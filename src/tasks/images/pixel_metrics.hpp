#pragma once

#include <optional>
#include <vector>

#include "methods/neural/module.hpp"

namespace andon {

struct PixelMetrics {
  std::size_t images = 0;
  std::size_t regions = 0;
  double auroc = 0;
  /// The mean share found of each defect, averaged over false-alarm rates up to 30% (Bergmann et al., 2021).
  double aupro = 0;
};

/// Counts pixels by their heat, in fine bins, so that memory does not grow with the images.
class PixelTally {
 public:
  PixelTally();

  /// `defects` covers the same pixels, or is empty for a good image. The order of calls does not matter.
  void add(const Picture& heat, const Regions& defects);
  /// Gives nothing unless there were both good and faulty pixels.
  std::optional<PixelMetrics> metrics() const;

 private:
  struct Bin {
    double good = 0;
    double faulty = 0;
    double regions = 0;  // each pixel counts as its share of its defect
  };

  std::vector<Bin> bins_;
  PixelMetrics counts_;
};

}  // namespace andon
