// What every report.html has.
#pragma once

#include <span>

#include "engine/metrics.hpp"
#include "report/markup.hpp"

namespace andon::report {

struct Signal {
  const char* tone;  // "good", "fair" or "poor"
  std::string headline;
};

/// Gives the lamp, the headline, the summary and the tiles.
Html verdict_frame(const Signal& signal, const std::string& summary, const std::string& task, std::size_t warnings,
                   const Html& tiles);

Html warning_list(std::span<const std::string> texts);

/// These two are of labelled items, such as "row".
Html metric_tiles(const Metrics& metrics, const std::string& item);
Html metric_curves(const Metrics& metrics, const std::string& item);

Html link(std::string_view id, std::string_view text);

/// `scored` is a path, or "-".
std::string page(const std::string& scored, const Html& links, const Html& body, bool charts = false);

}  // namespace andon::report
