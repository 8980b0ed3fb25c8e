#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace andon::data {

/// Learns how the numbers of one column end, to tell one that the end of the file cut short.
class NumberEndings {
 public:
  void add(std::string_view cell);
  bool looks_cut(std::string_view cell) const;

 private:
  std::size_t count_ = 0;
  std::size_t shortest_ = SIZE_MAX;
  std::size_t longest_ = 0;
  bool any_bare_mark_ = false;
};

}  // namespace andon::data
