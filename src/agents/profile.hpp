// What the Inspector finds (DMAIC-IAD, 3.3). Test labels never enter it.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "core/kind.hpp"
#include "data/table.hpp"
#include "methods/method.hpp"

namespace andon {

inline constexpr std::string_view kOneClass = "one_class";         // the history is known to be healthy
inline constexpr std::string_view kUnsupervised = "unsupervised";  // it may hold faults
// With --target.
inline constexpr std::string_view kBinary = "binary";
inline constexpr std::string_view kMultiClass = "multi_class";
inline constexpr std::string_view kMultiLabel = "multi_label";
inline constexpr std::string_view kRegression = "regression";
/// With --forecast; also a trait.
inline constexpr std::string_view kForecast = "forecast";
/// From so many rows, these tasks have the trait "many_examples".
inline constexpr std::size_t kManyExamples = 1000;
/// Of the profiles and the cards of tasks with --target.
inline constexpr std::string_view kLabelledTrait = "labelled";

enum class Grade { good, fair, poor };

constexpr std::string_view name_of(Grade grade) {
  if (grade == Grade::good) return "good";
  return grade == Grade::fair ? "fair" : "poor";
}

struct ColumnProfile {
  std::string name;
  std::string unit;
  std::string meaning;  // in a language model's words, if one was asked
  ColumnType type = ColumnType::number;
  double gap_share = 0;
  std::size_t distinct = 0;  // in a sample of the rows

  // Numbers and counters only; NaN when there is no reading. A counter's figures are of its steps from row to row.
  double mean = 0;
  double deviation = 0;
  double median = 0;
  double least = 0;
  double most = 0;
  double band_low = 0;  // the healthy band: the 0.5th to the 99.5th percentile
  double band_high = 0;

  // Series only.
  double autocorrelation = 0;  // at one row
  std::size_t period = 0;      // in rows; 0 for none
  bool wandering = false;
  bool stuck = false;

  Grade grade = Grade::good;
  std::vector<std::string> remarks;  // why the grade, in a plant engineer's words
};

/// Of the good images; sizes and depth are the median image's.
struct ImageProfile {
  std::size_t width = 0;
  std::size_t height = 0;
  std::size_t bits = 0;
  bool colour = false;
  bool mixed_sizes = false;
  double alignment = 0;  // near 1 if the part lies the same way in all
  bool framed = false;   // the part is cut out and turned upright
};

/// A profile as the judge reads it: numbers by name, on scales where equal differences matter about equally.
using Figures = std::map<std::string, double, std::less<>>;

struct Profile {
  Kind kind = Kind::table;
  std::string kind_reason;
  std::string task_type;  // one of the constants above
  std::size_t rows = 0;
  double gap_share = 0;
  double duplicate_share = 0;
  double scale_ratio = 1;      // the widest column's deviation over the narrowest
  double correlation = 0;      // the mean over columns of the strongest link with another
  double autocorrelation = 0;  // the median over columns
  std::size_t period = 0;      // in rows; 0 for none
  std::size_t horizon = 0;     // of a forecast
  double time_step = 0;        // the median, in the time column's unit; 0 without one
  /// Words that knowledge cards are matched on: see docs/architecture.md.
  std::vector<std::string> traits;
  std::vector<std::string> keywords;   // what the Inspector made of the column names
  std::vector<ColumnProfile> columns;  // in the schema's order
  ImageProfile images;
  Figures figures;

  bool detects() const { return task_type.empty() || task_type == kOneClass || task_type == kUnsupervised; }
  bool forecasts() const { return task_type == kForecast; }
  bool labelled() const { return !detects() && !forecasts(); }
  /// Of a plan's main step.
  Role role() const {
    if (forecasts()) return Role::forecaster;
    return detects() ? Role::detector : Role::predictor;
  }
};

}  // namespace andon
