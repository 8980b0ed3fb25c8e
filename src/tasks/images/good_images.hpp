// A first look at the images to learn from.
#pragma once

#include <set>
#include <vector>

#include "data/image_set.hpp"
#include "tasks/images/picture_check.hpp"

namespace andon {

inline constexpr std::size_t kMostGoodImages = 400;

struct GoodImages {
  std::vector<ImageFile> files;     // readable, sound and different; of many, an even sample
  std::vector<Picture> thumbnails;  // these four are file for file
  std::vector<PictureMeasures> measures;
  std::vector<std::optional<TurnedBox>> outlines;
  std::vector<std::size_t> variants;  // the images of one subfolder share a number
  std::set<std::string> hashes;
  Source source;
  PhotoFormat usual;  // of the median image, by area
  bool mixed_sizes = false;
  Exposure exposure;
  Focus focus;

  /// Gives the mean correlation between two thumbnails of one variant. It is near 1 if the part lies the same way in
  /// all.
  double alignment() const;
  bool aligned() const;
  /// Gives each image's fold. A fold has a run of every variant, so that no variant is new to the others.
  std::vector<std::size_t> folds() const;
  void remove(const std::vector<bool>& marked);
  /// Gives the index of the one that looks most like this, other than the file itself, or nothing if there is no other.
  std::optional<std::size_t> most_like(const Photo& photo, const std::filesystem::path& file) const;
  /// Gives the index of one that has the same pixels, however it was saved.
  std::optional<std::size_t> twin_of(const Photo& photo) const;
};

/// Gives the exposure that `survey` would choose for this image alone.
Exposure exposure_of(const Photo& photo);

/// Warns of each file that is left out. Throws ErrorCode::bad_data if none is left.
GoodImages survey(const ImageSet& set, const PictureOptions& options, const Context& ctx);
/// As `survey`, with a model's focus. Without an exposure, it chooses one.
GoodImages survey_like(const ImageSet& set, const Focus& focus, std::optional<Exposure> exposure, const Context& ctx);

/// Leaves out what lies beside a subfolder of good images, with a warning. Throws ErrorCode::bad_data if that is all.
void keep_good(ImageSet& set, const Context& ctx);

/// Warns of files that could not be read, by name. `faults` is empty for the others.
void warn_of_unreadable(const ImageSet& set, std::span<const std::string> faults, std::string_view consequence,
                        const Context& ctx);

}  // namespace andon
