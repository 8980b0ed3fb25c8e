#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>

namespace andon::data {

/// Keeps the latest cells of a file's last column, to tell one that the end of the file cut short.
class LastCells {
 public:
  static constexpr std::size_t kKept = 50;
  enum class Cut {
    no,
    perhaps,  // it is shorter than the others, as a reading that collapsed would be too
    surely,
  };

  void add(std::string_view cell) {
    if (!cell.empty()) cells_.at(count_++ % kKept) = cell;
  }
  Cut judge(std::string_view cell) const;

 private:
  std::array<std::string, kKept> cells_;
  std::size_t count_ = 0;
};

}  // namespace andon::data
