#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "report/sections.hpp"
#include "report/words.hpp"
#include "tasks/images/photos.hpp"
#include "tasks/images/task.hpp"

namespace andon::report {
namespace {

constexpr std::size_t kListedUnjudged = 50;
constexpr std::size_t kQuietShown = 6;  // images that did not alarm

Html entry(const ImageResult& images, std::size_t rank) {
  const auto& [index, heat] = images.scored.worst[rank];
  const ImageFile& file = images.scored.set.files[index];
  const ImageFinding& finding = images.scored.findings[index];
  const PartVerdict verdict = images.scored.verdicts[index];
  const std::optional<Picture> picture = shown(file, images.model.exposure);
  Html photos = photo(picture, "The image", outlines(finding.defects, finding.format));
  if (picture) photos += photo(overlaid(*picture, heat), "Where it differs");
  if (const std::optional<ImageFile>& good = images.nearest[rank]) {
    photos += photo(shown(*good, images.model.exposure), "The nearest good image, " + shortened(good->id, 60));
  }
  return html(R"(<figure><figcaption>{}<b>{}</b><span>{}</span></figcaption><div class="photos">{}</div></figure>
)",
              badge(tone_of(verdict), fmt::format("{} {}", replaced(std::string(name_of(verdict)), "_", " "),
                                                  figure(images.scored.scores.score[index], 1))),
              shortened(file.id), capitalised(finding_in_words(finding)), photos);
}

Html unjudged(const FolderFindings& found) {
  Html rows;
  std::size_t count = 0;
  for (std::size_t i = 0; i < found.findings.size(); ++i) {
    if ((found.scores.judged(i) && !std::ranges::binary_search(found.troubled, i)) || ++count > kListedUnjudged)
      continue;
    rows +=
        html("<tr><td>{}</td><td>{}</td></tr>", shortened(found.set.files[i].id), capitalised(found.findings[i].cause));
  }
  return html("{}{}", table({"Not judged", "Why"}, rows),
              omitted(std::min(count, kListedUnjudged), count, "such image", "scores.csv"));
}

}  // namespace

Html gallery_section(const ImageResult& images) {
  const FolderFindings& found = images.scored;
  const std::size_t count = std::min(found.worst.size(), found.verdict.alarms - found.troubled.size() + kQuietShown);
  Html entries;
  for (std::size_t rank = 0; rank < count; ++rank) entries += entry(images, rank);
  return section("gallery", "The images, worst first",
                 html(R"({}{}<div class="gallery">{}</div>{})", unjudged(found),
                      note("Yellow is about as far as good parts differ, and red is well beyond. Every image has a "
                           "heat map in the folder heatmaps, and the boxes are in defects.csv."),
                      entries, omitted(count, found.verdict.rows - found.verdict.unjudged, "image", "scores.csv")));
}

}  // namespace andon::report
