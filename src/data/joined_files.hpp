// Several files as one table.
#pragma once

#include "data/reader.hpp"

namespace andon {

struct JoinedFile {
  std::string path;
  std::string name;  // in messages
};

/// Gives the files' rows one after another, by the time of each file's first row. Columns go by name, and a row that an
/// earlier file had too is left out. Throws ErrorCode::bad_data, also while it is read, if the files are not written
/// alike or are of several machines. `ctx` outlives the store.
std::shared_ptr<const data::RowStore> joined_files(std::vector<JoinedFile> files, const ReadOptions& options,
                                                   const Context& ctx);

/// Says whether the files look like spans of one machine's history: they have the same columns, and each ends about
/// where the next in time begins, or before. It looks at only a few, and throws nothing for those that it cannot read.
bool follow_one_another(std::span<const std::string> files, const std::string& encoding);

}  // namespace andon
