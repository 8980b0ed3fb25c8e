#include "data/columns/targets.hpp"

#include <fmt/core.h>

#include "core/text.hpp"

namespace andon::data {

std::vector<std::vector<std::string>> target_cells(const RawTable& table, std::span<const std::string> names) {
  std::vector<std::vector<std::string>> targets(names.size());
  if (names.empty()) return targets;
  const NameIndex present = NameIndex::of(table.columns);
  for (std::size_t t = 0; t < names.size(); ++t) {
    const auto place = present.find(names[t]);
    if (!place) continue;
    const RawColumn& column = table.columns[*place];
    targets[t].reserve(column.cells.size());
    for (const double cell : column.cells) targets[t].push_back(column.words.text_of(cell));
  }
  return targets;
}

void take_targets(WideReader& reader, std::span<const std::string> names, Dataset& data) {
  std::vector<RawColumn>& columns = reader.table().columns;
  data.table.targets = target_cells(reader.table(), names);
  for (const std::string& name : names) {
    if (const auto place = NameIndex::of(columns).find(name)) {
      data.target_names.push_back(columns[*place].name);
      columns.erase(columns.begin() + static_cast<std::ptrdiff_t>(*place));
    } else if (NameIndex(reader.names()).find(name)) {
      reader.file().refuse(fmt::format("the --target '{}' is named twice, or is a time, the id or ignored", name),
                           "Name each target once, and give it no other role");
    } else {
      reader.file().refuse(fmt::format("there is no column '{}' for --target", name),
                           fmt::format("Name one of its columns: {}. If only the test file has labels, pass --label",
                                       quoted_list(reader.names(), 30)));
    }
  }
}

}  // namespace andon::data
