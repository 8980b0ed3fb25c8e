// What the readers accept. docs/input.md lists the same figures.
#pragma once

#include <cstddef>

namespace andon::data {

inline constexpr std::size_t kMebibyte = std::size_t{1} << 20;

inline constexpr std::size_t kMaxColumns = 20'000;  // also the tags of a long export
inline constexpr std::size_t kMaxLineBytes = 16 * kMebibyte;
inline constexpr std::size_t kMaxCellBytes = kMebibyte;
inline constexpr std::size_t kMaxNesting = 8;
inline constexpr std::size_t kMaxLevels = 1'000;           // of a category; a stream may add as many again
inline constexpr std::size_t kMaxHeldCells = 500'000'000;  // in memory at once, pivoted or not
inline constexpr std::size_t kMaxNodes = 20'000'000;
inline constexpr std::size_t kMaxEdges = 200'000'000;
inline constexpr std::size_t kMaxAssets = 200'000;
inline constexpr std::size_t kMaxImages = 1'000'000;
inline constexpr std::size_t kMaxImagePixels = 160'000'000;
inline constexpr std::size_t kMaxImageBytes = 1024 * kMebibyte;
inline constexpr std::size_t kMaxChannels = 64;  // of a recording
inline constexpr double kMinSampleRate = 100;
inline constexpr double kMaxSampleRate = 2e6;
inline constexpr std::size_t kMaxSheetBytes = 4096 * kMebibyte;
inline constexpr std::size_t kMaxSharedTextBytes = 512 * kMebibyte;
inline constexpr std::size_t kMaxPackingRatio = 200;  // of a workbook's parts above kMaxLineBytes

}  // namespace andon::data
