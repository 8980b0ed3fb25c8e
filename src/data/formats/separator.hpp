#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "data/formats/line_reader.hpp"

namespace andon::data {

struct Separator {
  static constexpr char kBlanks = ' ';
  static constexpr char kNone = '\n';

  char character = kNone;
  bool declared = false;     // by a first line such as sep=;
  bool joins_times = false;  // among blanks, a date and the time after it are one cell
};

/// Reads some lines to find the separator that splits most of them alike.
Separator find_separator(LineReader& lines);

/// Appends the cells between runs of blanks. Quotes keep a cell together.
void split_at_blanks(std::string_view line, bool joins_times, std::vector<std::string_view>& cells);

}  // namespace andon::data
