// The words and the sections that the reports on snapshots and on cycles share.
#pragma once

#include <functional>

#include "engine/curve_detector.hpp"
#include "engine/item_findings.hpp"
#include "report/plot.hpp"
#include "report/sections.hpp"

namespace andon::report {

/// Sets the result's verdict and summary, and gives the headline and the section of cases.
TaskSections conclude_items(const ItemFindings& findings, std::vector<std::string> doubts, ScoreResult& result);

/// How a task shows a feature's values: the title of their axis, and the figure for one value.
struct FeatureAxis {
  std::string title;
  std::function<double(float value)> shown;
};

/// Shows the scores in order, the feature that has drifted farthest by the end, and the items that alarmed. `detector`
/// may be null.
void add_trend_and_alarms(TaskSections& sections, const ItemFindings& findings, const CurveDetector* detector,
                          const std::function<FeatureAxis(const FeatureValue&)>& axis_of);

/// Draws the ticks, and gives the height of a value.
std::function<double(double)> y_axis(Plot& plot, double low, double high);
/// Draws the ticks from zero, and gives the place of a value.
std::function<double(double)> x_axis(Plot& plot, double end);

}  // namespace andon::report
