#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "data/columns/labels.hpp"
#include "data/columns/long_form.hpp"
#include "data/pivot.hpp"
#include "data/reader.hpp"

namespace andon::data {

/// Turns the lines of a long export into a RawTable with one column per tag.
class Widener {
 public:
  /// Where `time` has no tolerance, the first lines given decide it. Tags that `model` never saw shape no row.
  Widener(const InputFile& file, LongForm form, const TimeSpec& time, const ReadOptions& options, const Schema* model,
          const Context& ctx);

  /// Adds to table() the rows that these lines complete. `ordered` says that they are already in time order.
  void add(const RawTable& lines, bool ordered);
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
  double value_of(const RawTable& lines, std::size_t row, Words& words) const;
  void refuse_if_too_large(std::span<const double> times, std::span<const std::size_t> tags) const;
  void emit(const Pivot::Instant& instant);

  const InputFile& file_;
  LongForm form_;
  Clock clock_;
  const ReadOptions& options_;
  const Context& ctx_;
  std::optional<Pivot> pivot_;
  RawTable table_;
  std::vector<std::string> tag_names_;
  std::set<std::string> known_tags_;  // folded; empty without a model
  std::vector<std::string> unknown_tags_;
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::size_t> by_cell_;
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
