// One table as several, by the value of a column.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "data/reader.hpp"

namespace andon {

struct RowGroup {
  std::string name;  // as first spelled; empty for the rows that have none
  std::size_t rows = 0;
  std::shared_ptr<const data::RowStore> store;  // in which the grouping column is blank
};

/// The form in which groups' names are compared: folded, and 101 for the 101.0 of a column with a blank in it.
std::string group_key(std::string_view name);

/// The rows wait in a nameless file in `scratch`, so memory does not grow with
/// them. Throws ErrorCode::bad_data, or ErrorCode::bad_output if there is no room.
std::vector<RowGroup> read_groups(const std::string& path, const std::string& column, const ReadOptions& options,
                                  const std::filesystem::path& scratch, const Context& ctx);

/// A table's column names, folded and sorted.
std::vector<std::string> column_set(const std::string& path, const ReadOptions& options);

/// As Source::sha256. That of a folder is of the names and contents of the files in and below it.
std::string input_sha256(const std::string& path, const ReadOptions& options);

}  // namespace andon
