// Lines with quotes go through libcsv; the rest are cut in place, which is much faster.
#pragma once

#include <csv.h>

#include <string>
#include <string_view>
#include <vector>

#include "data/formats/separator.hpp"

namespace andon::data {

class Splitter {
 public:
  explicit Splitter(Separator separator);
  Splitter(const Splitter&) = delete;
  Splitter& operator=(const Splitter&) = delete;
  ~Splitter() { csv_free(&parser_); }

  /// Sets the cells, which are trimmed and valid until the next call, to at most one over the limit of columns. False
  /// if a quote is still open: the next line then continues the row, unless it is abandoned.
  bool split(std::string_view line, std::vector<std::string_view>& cells);
  void abandon();
  /// Appends the cells, with quotes as ordinary characters.
  void split_plain(std::string_view line, std::vector<std::string_view>& cells) const;

 private:
  void feed(std::string_view text);

  Separator separator_;
  csv_parser parser_{};
  std::string unquoted_;
  std::vector<std::size_t> cell_ends_;
  bool row_ended_ = true;
};

}  // namespace andon::data
