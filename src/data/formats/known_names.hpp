#pragma once

#include <cstddef>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/table.hpp"

namespace andon::data {

/// The names that a model expects in a file. They show its separator and its header, however few its lines.
class KnownNames {
 public:
  /// `model` may be null.
  explicit KnownNames(const Schema* model = nullptr);

  bool empty() const { return names_.empty(); }
  /// How many of the cells are among the names. In a long export, a tag is one.
  std::size_t count_in(std::span<const std::string_view> cells) const;
  bool is_header(std::span<const std::string_view> cells) const;
  /// A quick test that a header passes, and most other lines fail.
  bool may_be_header(std::string_view line) const;

 private:
  std::set<std::string, std::less<>> names_;  // folded
  std::size_t least_ = 0;                     // of them, in a header
  std::vector<std::string> probes_;           // a header holds one of these
};

}  // namespace andon::data
