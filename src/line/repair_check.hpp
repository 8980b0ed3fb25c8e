#pragma once

#include "engine/case_extent.hpp"
#include "engine/findings.hpp"

namespace andon::line {

/// Tells from the running rows after a repair whether a case's sensors are back at their expected values.
class RepairCheck {
 public:
  enum class Result { checking, back, not_back };

  /// A repaired machine may take so many running rows to settle, and its sensors are then averaged over so many.
  static std::size_t settling_rows(const DetectorModel& model);
  static std::size_t checked_rows(const DetectorModel& model);

  /// A case that is no shift counts as gone only after `least_rows`, in which it could have opened again.
  RepairCheck(const CaseExtent& extent, const DetectorModel& model, std::size_t least_rows);

  /// `is_seen` says whether the row still shows the case. The result may turn from `back` to `not_back`.
  Result add(const JudgedRow& row, bool is_seen);
  /// Says which sensor is not back, in a sentence.
  std::string why_not() const;

  void save(Writer& out) const;
  void load(const Reader& in);

 private:
  struct Sensor {
    std::size_t column;
    double most_gap;
    double recent_gap = NAN;  // over a few rows, for the sentence
  };

  const DetectorModel& model_;
  std::string lead_;
  std::size_t least_rows_;
  std::vector<Sensor> sensors_;  // of a shift; other cases are judged only by whether they are still seen
  std::vector<double> gaps_;     // these two are for each of those: its mean gap, and the rows behind that
  std::vector<double> counts_;
  std::size_t rows_ = 0;
};

}  // namespace andon::line
