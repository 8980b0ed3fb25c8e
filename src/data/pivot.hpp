#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/archive.hpp"

namespace andon {

/// Gathers readings of single tags, given in time order, into one row per sampling instant. A row is complete when a
/// reading comes more than `tolerance` after its first, or before its last, or when one of its tags reports again,
/// unless with the same time and value. Readings that name an item, such as a part, make one row for each item.
/// So no row depends on readings after the one that completes it.
class Pivot {
 public:
  struct Instant {
    double time = 0;             // the stamp that most of its readings carry
    std::vector<double> values;  // by tag, up to the highest that reported; kUnreported for those that did not
    std::string item;
  };

  explicit Pivot(double tolerance) : tolerance_(tolerance) {}

  /// The row that this reading completes, if any. The reading itself goes into the next.
  std::optional<Instant> add(double time, std::size_t tag, double value, std::string_view item = "");
  /// The row still open, at the end of the input.
  std::optional<Instant> flush();

  double tolerance() const { return tolerance_; }
  /// Whether the open row is of an item, and still lacks one of so many tags.
  bool awaits_tags(std::size_t count) const;

  void save(Writer out) const;
  static Pivot load(const Reader& in);

 private:
  double tolerance_;
  Instant open_;
  std::vector<double> stamps_;  // of the open row's values; NaN for none
  double first_ = 0;
  double last_ = 0;
  std::size_t at_last_ = 0;  // readings stamped last_
  std::size_t at_time_ = 0;  // readings stamped open_.time
};

/// As many rows as a Pivot would give, without making them.
std::size_t count_pivoted_rows(std::span<const double> times, std::span<const std::size_t> tags, double tolerance);

/// A tolerance that suits these readings, in time order: below the period of the fastest tags, and wide enough to
/// gather tags that are polled one after another. Where tags share their stamps, it keeps distinct times apart.
double pivot_tolerance(std::span<const double> times, std::span<const std::size_t> tags);

}  // namespace andon
