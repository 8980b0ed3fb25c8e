#include "tasks/images/patch_spool.hpp"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include "core/error.hpp"

namespace andon {
namespace {

constexpr float kMostCount = 32767;

[[noreturn]] void refuse() {
  throw Error(ErrorCode::bad_output, "The good images' features cannot be kept in the folder for temporary files",
              "Free some space there, or name another folder in $TMPDIR");
}

int nameless_file() {
  std::error_code missing;
  std::string name = std::filesystem::temp_directory_path(missing) / "andon-XXXXXX";
  const int file = missing ? -1 : mkstemp(name.data());
  if (file < 0) refuse();
  unlink(name.c_str());
  return file;
}

}  // namespace

PatchSpool::PatchSpool() : file_(nameless_file()) {}

PatchSpool::~PatchSpool() { close(file_); }

PatchSpool::Entry PatchSpool::store(const PatchGrid& grid) {
  const std::span<const float> values = grid.patches.values();
  float largest = 1e-30F;
#pragma omp simd reduction(max : largest)
  for (std::size_t i = 0; i < values.size(); ++i)  // NOLINT(modernize-loop-convert): GCC's simd needs an index
    largest = std::abs(values[i]) > largest ? std::abs(values[i]) : largest;
  Entry entry{grid.width, grid.height, grid.channels(), largest / kMostCount};
  std::vector<std::int16_t> counts(values.size());
  const float scale = kMostCount / largest;
#pragma omp simd
  for (std::size_t i = 0; i < values.size(); ++i)
    counts[i] = static_cast<std::int16_t>(values[i] * scale + std::copysign(0.49F, values[i]));

  const auto bytes = std::as_bytes(std::span(counts));
  {
    const std::scoped_lock lock(mutex_);
    entry.offset = std::exchange(end_, end_ + bytes.size());
  }
  if (pwrite(file_, bytes.data(), bytes.size(), static_cast<off_t>(entry.offset)) != std::ssize(bytes)) refuse();
  return entry;
}

PatchGrid PatchSpool::get(const Key& key, const std::function<PatchGrid()>& extract) {
  std::unique_lock lock(mutex_);
  if (!entries_.contains(key)) {
    lock.unlock();
    const Entry stored = store(extract());
    lock.lock();
    entries_.emplace(key, stored);
  }
  const Entry entry = entries_.at(key);
  lock.unlock();

  PatchGrid grid(entry.width, entry.height, entry.channels);
  const std::span<float> values = grid.patches.values();
  std::vector<std::int16_t> counts(values.size());
  const auto bytes = std::as_writable_bytes(std::span(counts));
  if (pread(file_, bytes.data(), bytes.size(), static_cast<off_t>(entry.offset)) != std::ssize(bytes)) refuse();
#pragma omp simd
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = entry.step * static_cast<float>(counts[i]);
  return grid;
}

}  // namespace andon
