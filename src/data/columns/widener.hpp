#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "data/columns/convert.hpp"
#include "data/columns/labels.hpp"
#include "data/columns/long_form.hpp"
#include "data/pivot.hpp"
#include "data/reader.hpp"

namespace andon::data {

/// Turns the lines of a long export into a RawTable with one column per tag.
class Widener {
 public:
  /// Where `time` has no tolerance, the first lines given decide it. Tags that `model` never saw shape no row.
  Widener(const InputFile& file, LongForm form, const std::optional<TimeSpec>& time, const ReadOptions& options,
          const Schema* model, const Context& ctx);

  /// Adds to table() the rows that these lines complete. `ordered` says that they are already in time order.
  void add(const RawTable& lines, bool ordered);
  /// One line's reading: the cell at `place` in a `column` of table().
  struct Reading {
    std::size_t line = 0;
    std::size_t column = 0;
    std::size_t place = 0;
  };
  /// Instead of making rows, lists each tag's cells in its column. A stream puts them in order before it pivots.
  std::vector<Reading> list_readings(const RawTable& lines);
  /// Adds the last row, and warns of what was left out.
  void finish();

  RawTable& table() { return table_; }
  double tolerance() const { return pivot_->tolerance(); }
  /// Of every tag met, with the ignored ones and the label.
  const std::vector<std::string>& tag_names() const { return tag_names_; }

  const std::vector<std::string>& unknown_tags() const { return unknown_tags_; }

 private:
  static constexpr std::size_t kDropped = SIZE_MAX;
  static constexpr std::size_t kMarker = SIZE_MAX - 1;
  static constexpr std::size_t kLabel = SIZE_MAX - 2;

  std::size_t column_for(const RawTable& lines, std::size_t row);
  std::size_t new_tag(const RawTable& lines, std::size_t row);
  std::pair<double, std::string_view> cell_of(const RawTable& lines, std::size_t row, Words& words) const;
  double value_of(const RawTable& lines, std::size_t row, std::size_t column);
  void refuse_if_too_large(std::span<const double> times, std::span<const std::size_t> tags) const;
  void emit(const Pivot::Instant& instant);

  const InputFile& file_;
  LongForm form_;
  std::optional<Clock> clock_;
  const ReadOptions& options_;
  const Context& ctx_;
  std::optional<Pivot> pivot_;
  RawTable table_;
  std::vector<std::string> tag_names_;
  std::map<std::string, std::string> known_tags_;  // folded, with their units; empty without a model
  std::vector<UnitConverter> units_;               // by column
  std::vector<std::string> unknown_tags_;
  std::map<std::array<std::uint64_t, 4>, std::size_t> by_cell_;  // of the tag and its owners
  std::map<std::string, std::size_t> by_name_;
  std::size_t rows_ = 0;
  std::size_t markers_ = 0;
  std::string first_marker_;
  std::optional<LabelReader> label_tag_;
  std::map<double, std::int8_t> label_readings_;  // of the label tag, by time
  bool labelled_ = false;
  std::int8_t open_label_ = kUnlabelled;
};

}  // namespace andon::data
