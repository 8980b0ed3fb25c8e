// Which assets a fleet has, and where each one's rows are.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "data/reader.hpp"

namespace andon::fleet {

struct AssetData {
  std::string path;  // or the name that stands for the store
  std::shared_ptr<const data::RowStore> store;
  std::size_t size = 0;  // rows of a store, bytes of a file
};

struct Asset {
  std::string name;
  AssetData data;
  std::optional<AssetData> test;
  std::string flaw;  // why it cannot be run, where that is known already

  /// Lets a reader find its rows, and pass over the column that named it.
  ReadOptions reading(ReadOptions options, const std::optional<std::string>& group_by) const;
};

/// Lists the assets by name. `path` is a table with the column `group_by`, or else a folder of tables. See
/// data/groups.hpp on `scratch`.
std::vector<Asset> find_assets(const std::string& path, const std::optional<std::string>& group_by,
                               const ReadOptions& options, const std::filesystem::path& scratch, const Context& ctx);

/// Gives each asset its rows to score. One that has only those, or none, is kept with a flaw.
void add_tests(std::vector<Asset>& assets, std::vector<Asset> tests);

/// Gives the name itself if it is plain, and else its plain characters with a hash. It is safe in a path and in a link.
std::string folder_name(const std::string& asset);

}  // namespace andon::fleet
