#pragma once

#include <map>
#include <mutex>
#include <string>

#include "methods/neural/module.hpp"

namespace andon {

/// Keeps grids in a nameless file in $TMPDIR, at 16 bits a value, for any thread.
class PatchSpool {
 public:
  using Key = std::pair<std::string, Warp>;

  PatchSpool();
  PatchSpool(const PatchSpool&) = delete;
  ~PatchSpool();

  /// Calls `extract` unless the grid is already kept.
  PatchGrid get(const Key& key, const std::function<PatchGrid()>& extract);

 private:
  struct Entry {
    std::size_t width;
    std::size_t height;
    std::size_t channels;
    float step;  // the value of one count
    std::size_t offset;
  };

  Entry store(const PatchGrid& grid);

  int file_;
  std::mutex mutex_;
  std::size_t end_ = 0;
  std::map<Key, Entry> entries_;
};

}  // namespace andon
