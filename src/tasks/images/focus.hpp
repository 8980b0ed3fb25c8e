// What a model is told to overlook: regions of the image, and small specks.
#pragma once

#include "agents/request.hpp"
#include "methods/image/extractor.hpp"

namespace andon {

struct Focus {
  Picture mask;             // 1 where the image is ignored, at a reduced size; empty without one
  double least_defect = 0;  // in the photo's pixels

  /// Gives a plane of that size which is above 0 where the mask is, or lies within about `margin` pixels.
  Picture ignored(std::size_t width, std::size_t height, double margin = 0) const;
  /// Paints the masked regions in the mean colour of the rest, so that nothing in them can reach a score.
  void hide(Picture& picture) const;
  /// The result hides and despeckles a picture of the whole photo. It must not outlive this.
  Retouch retouch_for(const Photo& photo) const;

  void save(Writer out) const;
  static Focus load(const Reader& in);
};

/// Reads the mask. Throws ErrorCode::bad_data if it cannot be read, or leaves out nothing or everything.
Focus focus_of(const PictureOptions& options);

/// The mask may lie in a folder of parts, and is none of them.
void leave_out_mask(const PictureOptions& options, ImageSet& set);

/// Throws ErrorCode::bad_data unless the mask has the size of the usual good image, and the least defect fits into it.
void require_fitting(const PictureOptions& options, const PhotoFormat& usual);

/// Levels every bright or dark spot that is under `extent` pixels both ways, and leaves longer marks as they are. That
/// is a diameter opening and closing (Walter and Klein, 2002).
void despeckle(Picture& picture, std::size_t extent);

}  // namespace andon
