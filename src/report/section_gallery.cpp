#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/hash.hpp"
#include "core/text.hpp"
#include "dmaic/image_result.hpp"
#include "pipeline/images/photo_file.hpp"
#include "report/image_words.hpp"
#include "report/sections.hpp"
#include "report/words.hpp"

namespace andon::report {
namespace {

constexpr double kShownSide = 340;  // pixels, so that 24 rows of three stay under the report's limit
constexpr std::size_t kListedUnreadable = 50;
constexpr std::size_t kQuietShown = 6;  // images that did not alarm
constexpr float kFaintest = 0.55F;      // the heat from which the overlay shows

std::optional<Picture> shown(const ImageFile& file, Exposure exposure) {
  const PhotoFile read = read_photo(file.path);
  if (!read.photo) return {};
  const PhotoFormat format = read.photo->format();
  const double scale = kShownSide / static_cast<double>(std::max(format.width, format.height));
  const auto side = [&](std::size_t pixels) {
    return static_cast<std::size_t>(std::ceil(scale * static_cast<double>(pixels)));
  };
  return exposed(*read.photo, side(format.width), side(format.height), exposure);
}

/// Over a dimmed grey copy: yellow around the limit of good images, and red at the peak or at twice that limit.
Picture overlaid(Picture picture, const Picture& coarse_heat) {
  const Picture heat = image_tools().resized(coarse_heat, picture.width, picture.height);
  const float hottest = std::max(2.0F, std::ranges::max(heat.values));
  const float faintest = std::max(kFaintest, hottest / 4);
  for (std::size_t pixel = 0; pixel < heat.values.size(); ++pixel) {
    const std::span<float> rgb = std::span(picture.values).subspan(3 * pixel, 3);
    const float warmth = std::clamp((heat.values[pixel] - faintest) / (hottest - faintest), 0.0F, 1.0F);
    const float opacity = 0.7F * std::min(1.0F, 3 * warmth);
    const float grey = 0.85F * (rgb[0] + rgb[1] + rgb[2]) / 3;
    const std::array tint{1.0F, 1 - warmth, 0.0F};
    for (std::size_t c = 0; c < 3; ++c) rgb[c] = std::lerp(grey, tint[c], opacity);
  }
  return picture;
}

Html outlines(const ImageFinding& finding) {
  const auto share = [](std::size_t part, std::size_t whole) {
    return fmt::format("{:.2f}", 100.0 * static_cast<double>(part) / static_cast<double>(whole));
  };
  const auto [width, height, bits, colour] = finding.format;
  Html boxes;
  for (const auto& [box, heat] : finding.defects) {
    boxes += html(R"(<i style="left:{}%;top:{}%;width:{}%;height:{}%"></i>)", share(box.x, width), share(box.y, height),
                  share(box.width, width), share(box.height, height));
  }
  return boxes;
}

Html photo(const std::optional<Picture>& picture, const std::string& caption, const Html& marks = {}) {
  if (!picture) return {};
  return html(
      R"(<div><span class="photo"><img src="data:image/jpeg;base64,{}" alt="{}">{}</span><small>{}</small></div>)",
      Html::trusted(base64(image_tools().jpeg(*picture))), caption, marks, caption);
}

Html entry(const ImageResult& images, std::size_t rank) {
  const auto& [index, heat] = images.scored.worst[rank];
  const ImageFile& file = images.scored.set.files[index];
  const ImageFinding& finding = images.scored.findings[index];
  const bool alarm = images.scored.scores.alarm[index] != 0;
  const std::optional<Picture> picture = shown(file, images.model.exposure);
  Html photos = photo(picture, "The image", outlines(finding));
  if (picture) photos += photo(overlaid(*picture, heat), "Where it differs");
  if (const std::optional<ImageFile>& good = images.nearest[rank]) {
    photos += photo(shown(*good, images.model.exposure), "The nearest good image, " + shortened(good->id, 60));
  }
  return html(R"(<figure><figcaption>{}<b>{}</b><span>{}</span></figcaption><div class="photos">{}</div></figure>
)",
              badge(alarm ? "poor" : "good",
                    fmt::format("{} {}", alarm ? "alarm" : "passed", figure(images.scored.scores.score[index], 1))),
              shortened(file.id), capitalised(finding_in_words(finding)), photos);
}

Html unreadable(const FolderFindings& found) {
  Html rows;
  std::size_t listed = 0;
  for (std::size_t i = 0; i < found.findings.size() && listed < kListedUnreadable; ++i) {
    if (found.scores.judged(i)) continue;
    rows +=
        html("<tr><td>{}</td><td>{}</td></tr>", shortened(found.set.files[i].id), capitalised(found.findings[i].cause));
    ++listed;
  }
  return html("{}{}", table({"Not judged", "Why"}, rows),
              omitted(listed, found.verdict.unjudged, "unreadable image", "scores.csv"));
}

Signal signal_for(const Verdict& verdict) {
  if (verdict.rows == verdict.unjudged) return {"fair", "No image could be judged"};
  if (verdict.found) return {"poor", "Unusual parts found"};
  if (verdict.alarms > 0)
    return {"fair", fmt::format("Nothing certain, but {} alarmed", counted(verdict.alarms, "image"))};
  if (verdict.unjudged > 0) return {"fair", "Nothing found, but some images could not be judged"};
  return {"good", "Nothing found"};
}

}  // namespace

Html verdict_section(const RunResult& result, const ImageResult& images) {
  return verdict_frame(result, signal_for(images.scored.verdict), alarm_tiles(result));
}

Html gallery_section(const ImageResult& images) {
  const FolderFindings& found = images.scored;
  const std::size_t count = std::min(found.worst.size(), found.verdict.alarms + kQuietShown);
  Html entries;
  for (std::size_t rank = 0; rank < count; ++rank) entries += entry(images, rank);
  return section("gallery", "The images, worst first",
                 html(R"({}{}<div class="gallery">{}</div>{})", unreadable(found),
                      note("Yellow is about as far as good parts differ, and red is well beyond. Every image has a "
                           "heat map in the folder heatmaps, and the boxes are in defects.csv."),
                      entries, omitted(count, found.verdict.rows - found.verdict.unjudged, "image", "scores.csv")));
}

}  // namespace andon::report
