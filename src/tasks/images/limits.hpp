// The two limits that divide parts into passed, for review and rejected, and the evidence that they rest on.
#pragma once

#include <array>
#include <cmath>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/archive.hpp"
#include "methods/image/image_method.hpp"

namespace andon {

enum class PartVerdict { normal, anomalous, needs_review };

inline constexpr std::array<std::string_view, 3> kPartVerdictNames{"normal", "anomalous", "needs_review"};

inline std::string_view name_of(PartVerdict verdict) { return kPartVerdictNames.at(static_cast<std::size_t>(verdict)); }

inline constexpr double kUsualEscapeRate = 0.05;
/// With fewer good images, the scale rests on moved copies, and good parts reach the limit for rejecting.
inline constexpr std::size_t kLeastToReject = 4;

/// All that the limits look at.
struct PartScore {
  float score = 0;
  bool matches = true;  // by every member's RawLimits
  bool differs = true;  // by any member's
};

struct PartLimits {
  float pass = 0;    // a part passes below this score, if it matches
  float reject = 0;  // and is rejected from this one on, if it differs; it may be infinite

  PartVerdict operator()(PartScore part) const;
  std::size_t count(std::span<const PartScore> parts, PartVerdict verdict) const;
};

struct PlantedDefect {
  float size = 0;  // its length, as a share of the side of a square that is as large as the image
  PartScore seen;
};

struct ConfirmedFault {
  std::string event;
  PartScore seen;
};

/// How a model scored the parts whose truth is known.
struct KnownParts {
  std::vector<PartScore> good;  // each by a fit that had not seen it
  std::vector<PartScore> bad;
  std::vector<ConfirmedFault> confirmed;  // on the line
  std::vector<PlantedDefect> planted;     // smallest first
  double escape_rate = kUsualEscapeRate;
  std::optional<float> first_seen;  // `smallest_seen` before the first retraining
  bool is_vouched_for = true;       // someone named the good images as such, or gave bad ones to hold them against

  PartLimits limits(double false_alarm_rate, std::size_t good_images) const;
  /// Gives the size from which no planted defect passes, or nothing if one of the largest does.
  std::optional<float> smallest_seen(const PartLimits& limits) const;
  /// Says whether most of the largest planted defects look like good parts. Nothing can pass then.
  bool is_blind(const PartLimits& limits) const;

  void save(Writer out) const;
  static KnownParts load(const Reader& in);
};

/// Few good images give no scale to trust, so a member's raw score is also held against theirs.
struct RawLimits {
  float match = HUGE_VALF;  // a part matches them up to this mismatch
  float differ = 0;         // and differs from them from this score on
};

/// A new good part differs a little everywhere, and a defect in one place. So a local detector's score counts less
/// where the rest of its map is high too.
float mismatch_of(const ImageScore& seen, bool is_local);

/// Gives limits that every part meets if the good images are enough.
RawLimits raw_limits(std::span<const ImageScore> held_out, std::size_t good_images, bool is_local);

struct RateInterval {
  double low = 0;
  double high = 1;
};

/// Gives the exact 95% interval of a share, after `hits` in `tries` (Clopper and Pearson, 1934).
RateInterval rate_interval(std::size_t hits, std::size_t tries);

}  // namespace andon
