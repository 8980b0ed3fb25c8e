// A table in memory, as a caller gives it or is given it.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "data/reader.hpp"

namespace andon {

struct FrameColumn {
  enum class Type { number, time, text };

  std::string name;
  Type type = Type::number;
  /// Numbers, seconds since 1970, or places in `texts`. NaN is a blank.
  std::vector<double> values;
  std::vector<std::string> texts;
};

struct Frame {
  std::vector<FrameColumn> columns;
  /// Every column is a number to be taken as it stands: none is a time, an id or a counter, and no value a sentinel.
  bool plain = false;

  std::size_t rows() const { return columns.empty() ? 0 : columns.front().values.size(); }
};

/// Has readers with these options take `name` for the frame, which they read as they would its CSV file. Throws
/// ErrorCode::bad_data.
void add_frame(ReadOptions& options, const std::string& name, Frame frame);

/// The frame that `name` stands for, if that is a plain one.
const Frame* plain_frame(const std::string& name, const ReadOptions& options);

Dataset read_plain(const Frame& frame, const std::string& name);

/// Rows [begin, end) of a plain frame, in the columns of `schema`.
Table read_plain(const Frame& frame, const Schema& schema, std::size_t begin, std::size_t end);

}  // namespace andon
