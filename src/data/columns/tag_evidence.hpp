// What the lines of a table say for and against one of its columns being a column of tags.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

namespace andon::data {

/// The lines of a table in groups, such as those of one tag or of one time.
struct LineGroups {
  static LineGroups by(std::span<const double> cells);
  static LineGroups by(std::span<const std::string> ids);
  /// The lines that share a group here and in `other`.
  LineGroups split_by(const LineGroups& other) const;

  /// Whether the cells hardly change within a group, as a unit or a nominal size does not.
  bool settles(std::span<const double> cells) const;
  /// The share of lines that have the same group here and in `other` as an earlier line.
  double repeats_within(const LineGroups& other) const;
  /// How often the cell changes from one line of a group to its next in `order`, as a share.
  double alternation(std::span<const double> cells, std::span<const std::size_t> order) const;
  /// Whether the groups' numbers lie so far apart that they cannot be of one sensor.
  bool separates(std::span<const double> cells) const;
  /// Whether `cells` follow from `values` along a straight line in each group, as a deviation does from a size.
  bool derives(std::span<const double> cells, std::span<const double> values) const;

  std::vector<std::size_t> of_line;
  std::size_t count = 0;
};

/// How the tags take turns. `order` puts the lines in time order.
struct TagRhythm {
  TagRhythm(std::span<const double> times, std::span<const std::size_t> order, const LineGroups& tags);

  bool interleaved = false;    // they report during the same period
  bool shared_stamps = false;  // and at the same times
  bool regular = false;        // each has its own steady period
  bool in_bursts = false;      // they report close together
  bool uneven = false;         // the lines have no common step
  bool sorted_by_tag = false;
};

}  // namespace andon::data
