#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "data/formats/zipped_xml.hpp"

namespace andon::data {

enum class CellStyle { number, time, duration };

/// All of an .xlsx file but its sheets' cells.
struct Workbook {
  struct Sheet {
    std::string name;
    std::string part;
    bool hidden = false;
  };

  Workbook(const InputFile& file, const Context& ctx);

  std::string_view shared_text(std::size_t index) const;

  ZipArchive archive;
  std::vector<Sheet> sheets;
  bool from_1904 = false;
  bool awaits_calculation = false;  // its writer left the formulas to the program that opens it
  std::vector<CellStyle> styles;
  std::string shared_bytes;
  std::vector<std::size_t> shared_ends;
};

/// SIZE_MAX unless `digits` is a whole number.
std::size_t index_from(std::string_view digits);

}  // namespace andon::data
