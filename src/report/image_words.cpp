#include "report/image_words.hpp"

#include <fmt/core.h>

#include <array>

#include "core/text.hpp"
#include "report/verdict.hpp"
#include "report/words.hpp"

namespace andon::report {
namespace {

std::string_view place_of(const Box& box, const PhotoFormat& format) {
  constexpr std::array<std::string_view, 9> kPlaces{"at the top left",    "at the top",    "at the top right",
                                                    "at the left",        "in the middle", "at the right",
                                                    "at the bottom left", "at the bottom", "at the bottom right"};
  if (3 * box.width * box.height > format.width * format.height) return "over much of the image";
  return kPlaces.at(3 * (box.y + box.height / 2) / format.height * 3 + 3 * (box.x + box.width / 2) / format.width);
}

}  // namespace

std::string finding_in_words(const ImageFinding& finding) {
  if (finding.defects.empty()) return "";
  const std::size_t others = finding.defects.size() - 1;
  return fmt::format("{} {}{}", finding.cause, place_of(finding.defects[0].box, finding.format),
                     others > 0 ? ", and in " + counted(others, "other place") : "");
}

std::string summary(const FolderFindings& found) {
  const Verdict& verdict = found.verdict;
  std::vector<std::string> sentences;
  if (verdict.rows > verdict.unjudged) {
    sentences.push_back(
        (verdict.found ? "Unusual parts were found: " : "Nothing was found beyond the alarms expected by chance. ") +
        alarm_count(verdict, Kind::image) + '.');
  }
  if (verdict.alarms > 0) {
    const std::size_t worst = found.worst.front().index;
    sentences.push_back(fmt::format("The worst is {}: {}.", shortened(found.set.files[worst].id),
                                    finding_in_words(found.findings[worst])));
  }
  if (verdict.unjudged > 0) {
    sentences.push_back(fmt::format("Andon could not read {}, so inspect {} by eye.",
                                    counted(verdict.unjudged, "image"),
                                    verdict.unjudged == 1 ? "that part" : "those parts"));
  }
  return joined(sentences, " ");
}

}  // namespace andon::report
