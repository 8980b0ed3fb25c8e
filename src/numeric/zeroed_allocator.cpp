#include "numeric/zeroed_allocator.hpp"

#include <sys/mman.h>

#include <memory>
#include <new>

namespace andon {

void* allocate_zeroed(std::size_t count, std::size_t size) {
  void* block = std::calloc(count, size);
  if (block == nullptr) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
  // Faults on small pages take longer than the quicker detectors do. This is only advice, so it may fail.
  constexpr std::size_t kHugePage = std::size_t{2} << 20U;
  void* first = block;
  std::size_t bytes = count * size;
  if (std::align(kHugePage, kHugePage, first, bytes) != nullptr) {
    madvise(first, bytes - bytes % kHugePage, MADV_HUGEPAGE);
  }
#endif
  return block;
}

}  // namespace andon
