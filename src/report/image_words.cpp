#include "report/image_words.hpp"

#include <fmt/core.h>

#include "core/text.hpp"
#include "report/verdict.hpp"
#include "report/words.hpp"

namespace andon::report {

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
