#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/formats/rows.hpp"

namespace andon::data {

/// Where a table begins among the first rows of a file.
inline constexpr std::string_view kLabviewHeaderEnd = "***End_of_Header***";  // of the file, and of each segment

struct Header {
  std::vector<std::string> cells;  // as written; all blank in a file without a header
  std::vector<std::string> units;  // one per cell
  bool present = false;
  std::size_t first_data = 0;        // index into the rows
  std::vector<std::size_t> skipped;  // titles, descriptions and the like
  std::size_t lead = 0;              // the first column in use
  bool leads_with_value = false;     // it holds numbers or times
  std::optional<std::size_t> time;   // the first column that holds times
  bool has_values = true;            // a row under the header holds a number or a time
  bool ends_with_note = false;       // the last named column is free text
};

Header find_header(const std::vector<StoredRow>& rows, const Format& format, const KnownNames& known);

}  // namespace andon::data
