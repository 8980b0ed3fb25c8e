#include "report/verdict.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/text.hpp"
#include "report/words.hpp"

namespace andon {

using namespace report;

std::string lack_of_findings(const Verdict& verdict) {
  return verdict.is_clear() ? "Nothing was found beyond the alarms expected by chance."
                            : "Andon cannot say that all is well.";
}

std::string unchecked(const Verdict& verdict, const Schema& schema, Kind kind) {
  const bool images = kind == Kind::image;
  std::vector<std::string> parts;
  if (verdict.unread > 0) {
    parts.push_back(fmt::format("Andon could not read {} of the input, and a fault there would not show.",
                                counted(verdict.unread, comes_in_files(kind) ? "file" : "line")));
  }
  if (const std::size_t blank = verdict.unjudged - verdict.unread; blank > 0 && !has_curves(kind)) {
    parts.push_back(images ? fmt::format("Andon could not read {}, so inspect {} by eye.", counted(blank, "image"),
                                         blank == 1 ? "that part" : "those parts")
                           : fmt::format("Andon could not judge {}, for lack of readings.", counted(blank, "row")));
  }
  if (!verdict.unwatched.empty()) {
    std::vector<std::string> names(verdict.unwatched.size());
    std::ranges::transform(verdict.unwatched, names.begin(),
                           [&](std::size_t c) { return shortened(schema.columns[c].name); });
    parts.push_back(
        fmt::format("Check {}: readings stuck or went missing, which can hide a fault.", quoted_list(names, 3)));
  }
  parts.insert(parts.end(), verdict.doubts.begin(), verdict.doubts.end());
  return joined(parts, " ");
}

std::string alarm_count(const Verdict& verdict, Kind kind) {
  const std::string expected = verdict.expected_alarms < 0.95
                                   ? "fewer than 1"
                                   : "about " + grouped(static_cast<std::size_t>(std::round(verdict.expected_alarms)));
  return fmt::format("{} of {} alarmed, where chance alone would give {}", grouped(verdict.alarms),
                     counted(verdict.rows - verdict.unjudged, item_of(kind)), expected);
}

}  // namespace andon
