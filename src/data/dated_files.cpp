#include "data/dated_files.hpp"

#include <regex>

#include "data/image_set.hpp"

namespace andon {

std::map<std::string, std::vector<std::filesystem::path>> dated_files(const std::string& folder) {
  static const std::regex date(
      R"((^|\D)(19|20)\d\d[-_.]?(0[1-9]|1[0-2])([-_.]?[0-3]\d([-_T ]?[0-2]\d([-_.:]?[0-5]\d){0,2})?)?(?!\d))");
  std::map<std::string, std::vector<std::filesystem::path>> groups;
  for (const std::filesystem::path file : table_files(folder)) {
    const std::string name = file.filename();
    if (std::smatch found; std::regex_search(name, found, date))
      groups[found.prefix().str() + found[1].str() + "DATE" + found.suffix().str()].push_back(file);
  }
  return groups;
}

}  // namespace andon
