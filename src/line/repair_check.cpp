#include "line/repair_check.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "baseline/baseline.hpp"
#include "tasks/detect/cases.hpp"

namespace andon::line {
namespace {

constexpr std::size_t kLeastCheckedRows = 16;
constexpr double kRecentRows = 4;
constexpr std::size_t kLingeringWindows = 2;  // for which the slow means may remember a shift that is gone

}  // namespace

std::size_t RepairCheck::settling_rows(const DetectorModel& model) {
  return std::max(model.lull_rows(), model.baseline->longest_window() / 8);
}

std::size_t RepairCheck::checked_rows(const DetectorModel& model) {
  return std::max(kLeastCheckedRows, model.baseline->longest_window() / 4);
}

RepairCheck::RepairCheck(const CaseExtent& extent, const DetectorModel& model, std::size_t least_rows)
    : model_(model), lead_(extent.sensors.front().name), least_rows_(least_rows) {
  const std::optional<ExpectedValues>& values = model.baseline->values;
  for (std::size_t j = 0; extent.symptom == Symptom::shifted && values && j < values->sensors.size(); ++j) {
    const std::size_t column = values->sensors[j].column;
    const auto own = std::ranges::find(extent.sensors, model.schema.columns[column].name, &CaseExtent::Sensor::name);
    if (own == extent.sensors.end()) continue;
    const double half = own->name == lead_ ? std::max(own->level.furthest(), own->peak.furthest()) / 2 : HUGE_VAL;
    sensors_.push_back({column, std::min(values->smallest_shift(j), half)});
  }
  gaps_ = counts_ = std::vector<double>(sensors_.size());
}

RepairCheck::Result RepairCheck::add(const JudgedRow& row, bool is_seen) {
  const std::size_t settling = settling_rows(model_);
  const std::size_t checked = checked_rows(model_);
  if (!row.batch.is_resting(row.index) && row.batch.scores.judged(row.index)) ++rows_;
  if (rows_ <= settling) return Result::checking;
  bool has_enough = rows_ >= std::max(settling + checked, sensors_.empty() ? least_rows_ : 0);
  for (std::size_t k = 0; k < sensors_.size(); ++k) {
    const std::size_t column = sensors_[k].column;
    const double gap = row.readings[column] - row.batch.expectations.expected_at(row.index, column);
    if (std::isfinite(gap) && !row.batch.is_resting(row.index)) {
      counts_[k] = std::min(counts_[k] + 1, static_cast<double>(checked));
      gaps_[k] += (gap - gaps_[k]) / counts_[k];
      double& recent = sensors_[k].recent_gap;
      recent = std::isnan(recent) ? gap : std::lerp(recent, gap, 1 / kRecentRows);
    }
    if (counts_[k] < static_cast<double>(checked)) {
      has_enough = false;
    } else if (std::abs(gaps_[k]) > sensors_[k].most_gap) {
      return Result::not_back;
    }
  }
  const std::size_t lingering = sensors_.empty() ? 0 : kLingeringWindows * model_.baseline->longest_window();
  if (is_seen && rows_ >= settling + checked + lingering) return Result::not_back;
  return has_enough && (!is_seen || !sensors_.empty()) ? Result::back : Result::checking;
}

std::string RepairCheck::why_not() const {
  for (std::size_t k = 0; k < sensors_.size(); ++k) {
    if (std::abs(gaps_[k]) <= sensors_[k].most_gap) continue;
    const ColumnSpec& column = model_.schema.columns[sensors_[k].column];
    // The mean lags a new step, and the latest rows alone are noisy.
    const double gap = std::abs(sensors_[k].recent_gap) > 2 * std::abs(gaps_[k]) ? sensors_[k].recent_gap : gaps_[k];
    return fmt::format("After the repair, {} is {} {} its expected value.", column.name,
                       difference_text(std::abs(gap), column), gap > 0 ? "above" : "below");
  }
  return fmt::format("After the repair, {} is still unlike the healthy rows.", lead_);
}

void RepairCheck::save(Writer& out) const {
  out.count("rows", rows_);
  out.array("gaps", gaps_);
  out.array("counts", counts_);
}

void RepairCheck::load(const Reader& in) {
  if (in.array<double>("gaps").size() != gaps_.size()) return;  // another sensor has joined the case since
  rows_ = in.count("rows");
  gaps_ = in.array<double>("gaps");
  counts_ = in.array<double>("counts", gaps_.size());
}

}  // namespace andon::line
