// From parsed cells to the values of a Table.
#pragma once

#include <cmath>
#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "data/cells/units.hpp"
#include "data/columns/raw_table.hpp"
#include "data/table.hpp"

namespace andon::data {

using GapMarkers = std::map<std::string, std::size_t>;

Refusal other_unit(const std::string& column, std::string_view unit, std::string_view wanted);

/// Brings one sensor's readings into one unit: the model's, or else the first that it meets.
class UnitConverter {
 public:
  UnitConverter(const InputFile& file, std::string name, std::string unit)
      : file_(&file), name_(std::move(name)), unit_(std::move(unit)) {}

  const std::string& unit() const { return unit_; }
  /// Rejects the `line` if the unit cannot be converted, and then gives a blank.
  double operator()(double cell, std::string_view unit, std::size_t line);

 private:
  const InputFile* file_;
  std::string name_;
  std::string unit_;
  std::map<std::string, std::optional<UnitConversion>, std::less<>> conversions_;
};

/// Converts the numbers of a wide table's column into `unit`. Where that is empty, it becomes the column's first.
void convert_units(const InputFile& file, const RawTable& table, RawColumn& column, std::string& unit);

/// Takes a column's cells and gives their meanings, each by itself. New levels go to `spec`, gaps to `markers`.
std::vector<double> convert_cells(RawColumn& column, ColumnSpec& spec, std::size_t most_levels, GapMarkers& markers);

/// Finishes a column's values row by row: a sentinel becomes a gap, and kUnreported a gap or the value that is held.
/// It also unwraps an angle.
struct GapFinder {
  double last = NAN;        // the latest reading
  std::uint64_t zeros = 0;  // in a row, up to that reading

  /// Only in a series does a value depend on the rows before it.
  void finish(std::span<double> values, const ColumnSpec& spec, bool is_series, GapMarkers& markers);
};

/// Sets whether the column of a series `holds` and is `sparse`, from the values that convert_cells gave.
void find_reporting(std::span<const double> values, ColumnSpec& spec);

/// Refuses a file that lacks one of the model's columns. If it `omits_columns`, it may lack sparse ones, but not all.
void require_columns(const InputFile& file, const Schema& model, std::span<const std::optional<std::size_t>> places,
                     bool omits_columns, const std::vector<std::string>& names);

/// A few warnings, however many columns have gaps.
void warn_of_gaps(const InputFile& file, const Schema& schema, const std::vector<GapMarkers>& markers,
                  const Context& ctx);

/// Gives the schema as it applies to a source with these options.
Schema schema_for_source(Schema schema, const ReadOptions& options);

}  // namespace andon::data
