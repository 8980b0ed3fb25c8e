// The parts of report.html, in the order they appear.
#pragma once

#include "agents/result.hpp"
#include "report/page.hpp"

namespace andon::report {

Html verdict_frame(const RunResult& result, const Signal& signal, const Html& tiles);
Html alarm_tiles(const RunResult& result);
Html verdict_section(const RunResult& result);
Html verdict_section(const RunResult& result, const ImageResult& images);
Html verdict_section(const RunResult& result, const ForecastResult& found);
/// One for each target, then the backtest.
Html forecast_sections(const ForecastResult& found);
/// The worst images, each beside its heat map and the nearest good image.
Html gallery_section(const ImageResult& images);
/// The score, the events and the sensors, with the data that charts.js draws.
Html series_sections(const RunResult& result);
/// The scores' distribution.
Html score_section(const RunResult& result);
Html top_rows_section(const RunResult& result);
/// The top nodes amid their neighbours.
Html graph_section(const RunResult& result);
/// Needs metrics.
Html metrics_section(const RunResult& result);
/// These four are empty where no language model did that.
Html generated_code_section(const RunResult& result);
Html account_section(const RunResult& result);
std::string use_of_models(const RunResult& result);
std::string drafts_of_models(const RunResult& result);
Html quality_section(const RunResult& result);
Html audit_section(const RunResult& result);

}  // namespace andon::report
