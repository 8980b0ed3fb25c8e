// What a model overlooks: masked regions, small specks, and the backdrop around a framed part.
#pragma once

#include "agents/request.hpp"
#include "methods/image/extractor.hpp"
#include "tasks/images/framing.hpp"

namespace andon {

struct Focus {
  Picture mask;             // 1 where the image is ignored, at a reduced size; empty without one
  double least_defect = 0;  // in the photo's pixels
  std::optional<Framing> framing;

  /// Gives a plane of that size which is above 0 where the mask is, or lies within about `margin` pixels.
  Picture ignored(std::size_t width, std::size_t height, double margin = 0) const;
  /// Paints the masked regions in the median colour of the rest, so that nothing in them can reach a score.
  void hide(Picture& picture) const;

  void save(Writer out) const;
  static Focus load(const Reader& in);
};

/// A photo as the detectors get it. It must outlive neither of its arguments.
class FocusedPhoto {
 public:
  FocusedPhoto(const Focus& focus, const Photo& whole);

  /// Gives the framed part, or else the whole photo.
  const Photo& shown() const { return framed_ ? *framed_ : whole_; }
  /// `drawn` is first drawn on the picture.
  PatchGrid patches(const Extractor& extractor, Exposure exposure, const Warp& warp = {},
                    const Retouch& drawn = {}) const;
  /// Says whether a part that is to be framed is missing, or larger or smaller than the good ones.
  bool has_odd_size() const { return has_odd_size_; }
  /// Turns a map of the patches into one of the whole photo.
  Picture over_whole(Picture map) const;

 private:
  const Focus& focus_;
  const Photo& whole_;
  std::optional<FramedPhoto> framed_;
  bool has_odd_size_ = false;
};

/// Reads the mask. Throws ErrorCode::bad_data if it cannot be read, has greys, or leaves out nothing or everything.
Focus focus_of(const PictureOptions& options);

/// Other tools' masks are white where they do look, and would hide the part.
void warn_of_hidden_part(const Focus& focus, const Photo& good, const std::string& mask, const Context& ctx);

/// The mask may lie in a folder of parts, and is none of them.
void leave_out_mask(const PictureOptions& options, ImageSet& set);

/// Throws ErrorCode::bad_data unless the mask has the size of the usual good image, and the least defect fits into it.
void require_fitting(const PictureOptions& options, const PhotoFormat& usual);

/// Levels every bright or dark spot that is under `extent` pixels both ways, and leaves longer marks as they are. That
/// is a diameter opening and closing (Walter and Klein, 2002).
void despeckle(Picture& picture, std::size_t extent);

}  // namespace andon
