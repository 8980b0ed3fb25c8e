// Checks the picture before the part: whether it was lit, sharp and of this product, as the good ones were.
#pragma once

#include <span>
#include <string_view>

#include "tasks/images/focus.hpp"

namespace andon {

inline constexpr std::string_view kOtherProduct = "picture of another product";

/// Of the regions that are not masked, in grey, where white is 1.
struct PictureMeasures {
  float mean = 0;
  float shadows = 0;  // these two are low and high quantiles
  float highlights = 0;
  float clipped = 0;   // the share that is white
  float contrast = 0;  // these two are the spread of coarse and of fine structure, over the mean
  float detail = 0;
  float sharpness = 0;  // fine structure over that of a middle size
};

/// Gives the small grey copy that is measured.
Picture grey_copy(const Photo& photo);
PictureMeasures measures_of(Picture grey, Exposure exposure, const Focus& focus);

class PictureCheck {
 public:
  /// Learns the range of the measures, less this share of them at either end.
  explicit PictureCheck(std::span<const PictureMeasures> good, double trimmed = 0);

  /// Learns how the product looks, from the mean patch of each good image and the usual length of a patch.
  void learn_product(Matrix means, double length);

  /// Gives a cause that begins with "picture", or an empty text if the picture is sound.
  std::string_view trouble(const PictureMeasures& measures) const;
  bool shows_other_product(const PatchGrid& grid) const;

  void save(Writer out) const;
  PictureCheck(const Reader& in, std::size_t channels);

 private:
  PictureMeasures least_;
  PictureMeasures most_;
  Matrix products_;  // empty if the good images were too few
  double product_limit_ = 0;
};

}  // namespace andon
