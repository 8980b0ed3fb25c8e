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
    sentences.push_back(verdict.found ? "Unusual parts were found:" : lack_of_findings(verdict));
    sentences.push_back(alarm_count(verdict, Kind::image) + '.');
  }
  if (verdict.alarms > 0) {
    const std::size_t worst = found.worst.front().index;
    sentences.push_back(fmt::format("The worst is {}: {}.", shortened(found.set.files[worst].id),
                                    finding_in_words(found.findings[worst])));
  }
  sentences.push_back(unchecked(verdict, {}, Kind::image));
  return joined(sentences, " ");
}

}  // namespace andon::report
