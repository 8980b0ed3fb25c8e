#include "data/formats/rows.hpp"

namespace andon::data {
std::unique_ptr<RowSource> open_json_lines(const InputFile& file, const std::string&, const Context&) {
  file.refuse("JSON Lines is not read yet", "Export CSV");
}
std::unique_ptr<RowSource> open_workbook(const InputFile& file, const Context&) {
  file.refuse("workbooks are not read yet", "Export CSV");
}
}  // namespace andon::data
