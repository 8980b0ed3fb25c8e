#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "report/sections.hpp"
#include "report/words.hpp"
#include "tasks/images/photos.hpp"
#include "tasks/images/task.hpp"

namespace andon::report {
namespace {

constexpr std::size_t kListedUnreadable = 50;
constexpr std::size_t kQuietShown = 6;  // images that did not alarm

Html entry(const ImageResult& images, std::size_t rank) {
  const auto& [index, heat] = images.scored.worst[rank];
  const ImageFile& file = images.scored.set.files[index];
  const ImageFinding& finding = images.scored.findings[index];
  const bool alarm = images.scored.scores.alarm[index] != 0;
  const std::optional<Picture> picture = shown(file, images.model.exposure);
  Html photos = photo(picture, "The image", outlines(finding.defects, finding.format));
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
              omitted(listed, found.verdict.unjudged - found.verdict.unread, "unreadable image", "scores.csv"));
}

Signal signal_for(const Verdict& verdict) {
  if (verdict.found) return {"poor", "Unusual parts found"};
  if (verdict.alarms > 0)
    return {"fair", fmt::format("Nothing certain, but {} alarmed", counted(verdict.alarms, "image"))};
  return {"good", "Nothing found"};
}

}  // namespace

Html verdict_section(const RunResult& result, const ImageResult& images) {
  return verdict_frame(result, signal_for(images.scored.verdict),
                       alarm_tiles(result.verdict, Kind::image, result.false_alarm_rate));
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
