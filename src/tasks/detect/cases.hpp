// A series' cases and expected values, as tables and in a plant engineer's words.
#pragma once

#include <span>
#include <string>

#include "engine/case.hpp"
#include "engine/detector_model.hpp"
#include "engine/output.hpp"

namespace andon {

/// Such as "Bearing temp is 9 K above the 61 °C expected at this load, rising 0.4 K a day."
std::string case_sentence(const Case& record, const DetectorModel& model);

/// The time that so many rows take, where they have dates, and else their count.
std::string rows_text(std::size_t rows, const DetectorModel& model);

/// A difference between two readings of a column, such as "9 K".
std::string difference_text(double difference, const ColumnSpec& column);

/// Those that call someone out come first, and among them the largest.
std::vector<const Case*> by_urgency(std::span<const Case> cases);

/// `schema` is that of the rows as they were read, which may lack the model's time column.
OutputTable cases_table(std::span<const Case> cases, const DetectorModel& model, const Schema& schema);

/// Gathers the expected values of scored rows, for expected.csv.
class ExpectedTable {
 public:
  explicit ExpectedTable(const DetectorModel& model) : model_(model) {}

  void add(const Expectations& batch);
  /// `rows` are those of the batches so far.
  void write(const Table& rows, OutputSink& sink) const;

 private:
  const DetectorModel& model_;
  std::vector<double> expected_;
  Matrix bands_;
  std::vector<std::uint8_t> is_resting_;
};

}  // namespace andon
