#pragma once

#include <cstddef>
#include <cstdlib>

namespace andon {

/// To be released with std::free. Throws std::bad_alloc.
[[gnu::malloc]] void* allocate_zeroed(std::size_t count, std::size_t size);

/// For a vector of numbers that never shrinks. The system zeroes a large block page by page, in whichever thread first
/// touches it; std::allocator would have one thread fill it all beforehand.
template <class T>
struct ZeroedAllocator {
  using value_type = T;

  T* allocate(std::size_t count) { return static_cast<T*>(allocate_zeroed(count, sizeof(T))); }
  void deallocate(T* block, std::size_t /*count*/) { std::free(block); }
  void construct(T* /*already_zero*/) {}
  bool operator==(const ZeroedAllocator&) const = default;
};

}  // namespace andon
