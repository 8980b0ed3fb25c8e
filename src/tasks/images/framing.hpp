// Finds a long part that lies any way round on a plain backdrop, so that the detectors always see it the same way.
#pragma once

#include <array>
#include <optional>
#include <span>

#include "core/archive.hpp"
#include "methods/neural/module.hpp"

namespace andon {

struct Focus;

/// Gives the least frame along its axis that holds all that stands out from the backdrop, but for specks and masked
/// regions. The frame's right end is the part's thinner one. It is in shares of the side of a square that is as large
/// as the photo.
std::optional<TurnedBox> outline_in(const Photo& photo, const Focus& focus);

/// Its lengths are on the terms of an outline.
struct Framing {
  double width = 0;  // these two are of the usual frame
  double height = 0;
  std::array<double, 2> lengths{};  // these two are the least and the most of the good outlines
  std::array<double, 2> breadths{};

  /// Gives the frame in pixels. It grows if the part, or anything beside it, reaches beyond the usual one.
  TurnedBox frame_of(const TurnedBox& outline, const PhotoFormat& format) const;
  /// A frame that grows shrinks the part again, so the detectors cannot judge its size.
  bool is_odd(const TurnedBox& outline) const;

  void save(Writer out) const;
  static Framing load(const Reader& in);
};

/// Takes the good images' outlines. Gives nothing unless they are long, lie at different angles, and leave much
/// backdrop.
std::optional<Framing> framing_for(std::span<const std::optional<TurnedBox>> outlines);

/// What a frame holds, upright. It must outlive neither the whole photo nor the focus, whose mask it applies.
class FramedPhoto final : public Photo {
 public:
  FramedPhoto(const Photo& whole, const Focus& focus, const TurnedBox& frame)
      : whole_(whole), focus_(focus), frame_(frame) {}

  PhotoFormat format() const override;
  Picture part(const Box& box, std::size_t width, std::size_t height) const override;
  /// Turns a map of this into one of the whole photo.
  Picture over_whole(const Picture& map) const;

 private:
  const Photo& whole_;
  const Focus& focus_;
  TurnedBox frame_;
};

}  // namespace andon
