#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "data/formats/known_names.hpp"
#include "data/formats/line_reader.hpp"

namespace andon::data {

struct Separator {
  static constexpr char kBlanks = ' ';
  static constexpr char kNone = '\n';

  char character = kNone;
  bool declared = false;     // by a first line such as sep=;
  bool joins_times = false;  // among blanks, a date and the time after it are one cell
};

/// Reads some lines to find the separator that shows the most known names, or else splits most of them alike.
Separator find_separator(LineReader& lines, const KnownNames& known);

/// Whether the line is a header of the known names, with any separator.
bool is_header_line(std::string_view line, const KnownNames& known);

/// Appends the cells between runs of blanks. Quotes keep a cell together.
void split_at_blanks(std::string_view line, bool joins_times, std::vector<std::string_view>& cells);

}  // namespace andon::data
