#include "api/fleet/assets.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/error.hpp"
#include "core/hash.hpp"
#include "core/text.hpp"
#include "data/cells/words.hpp"
#include "data/groups.hpp"
#include "data/image_set.hpp"
#include "data/limits.hpp"
#include "data/own_output.hpp"

namespace andon::fleet {
namespace {

namespace fs = std::filesystem;

std::vector<Asset> grouped_assets(const std::string& path, const std::string& column, const ReadOptions& options,
                                  const fs::path& scratch, const Context& ctx) {
  std::vector<Asset> assets;
  for (RowGroup& group : read_groups(path, column, options, scratch, ctx)) {
    const std::string shown = fmt::format("{} ({})", path == "-" ? "standard input" : path, shortened(group.name));
    Asset& asset = assets.emplace_back(Asset{group.name, {shown, std::move(group.store), group.rows}});
    if (!group.name.empty()) continue;
    asset.flaw =
        fmt::format("In {}, '{}' is blank. Give every row its asset's name.", counted(group.rows, "row"), column);
  }
  return assets;
}

std::string bare_name(const fs::path& file) {
  return (fold(file.extension().string()) == ".gz" ? file.stem() : file).stem();
}

bool holds_results(const fs::path& folder, const fs::path& out) {
  std::error_code ignored;
  return fs::equivalent(folder, out, ignored) || holds_own_results(folder);
}

/// Gives the entry itself, or the files below it, as far as they may hold readings.
std::vector<fs::path> data_files_in(const fs::directory_entry& entry, const fs::path& out) {
  std::error_code error;
  if (!may_hold_readings(entry.path())) return {};
  if (!entry.is_directory(error)) return {entry.path()};
  std::vector<fs::path> files;
  if (holds_results(entry.path(), out)) return files;
  for (fs::recursive_directory_iterator inner(entry.path(), error); !error && inner != fs::end(inner);
       inner.increment(error)) {
    if (std::error_code ignored; !inner->is_directory(ignored)) {
      if (may_hold_readings(inner->path())) files.push_back(inner->path());
    } else if (!may_hold_readings(inner->path()) || holds_results(inner->path(), out)) {
      inner.disable_recursion_pending();
    }
  }
  if (error) files.push_back(entry.path());
  return files;
}

/// Lists, as an asset with a flaw, each other file or subfolder that may hold readings. Throws if the folder has more
/// files of other formats than it has tables.
void add_unread(std::vector<Asset>& assets, const std::string& folder, const fs::path& out, const Context& ctx) {
  const std::size_t tables = assets.size();
  std::vector<std::string> notes;
  std::vector<std::string> unknown;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    const std::string name = entry.path().filename();
    const bool is_folder = entry.is_directory(ignored);
    if (name.starts_with('.') || (!is_folder && named_like_table(name))) continue;
    const std::vector<fs::path> files = data_files_in(entry, out);
    for (const fs::path& file : files) {
      if (!named_like_table(file)) unknown.push_back(file.lexically_relative(folder));
    }
    if (files.empty()) {
      notes.push_back(name);
    } else if (is_folder) {
      assets.push_back(
          {.name = name + '/',
           .flaw = fmt::format("It is a subfolder with {}, and a fleet's tables lie directly in its folder.",
                               counted(files.size(), "file"))});
    } else {
      assets.push_back({.name = name, .flaw = "It is not named like a table that Andon reads. Export it as CSV."});
    }
  }
  std::ranges::sort(unknown);
  if (unknown.size() > tables) {
    throw Error(ErrorCode::bad_data,
                fmt::format("{} holds {} that Andon cannot read, such as '{}', and only {}", folder,
                            counted(unknown.size(), "file"), unknown.front(), counted(tables, "table")),
                "Give one table, a folder of tables or a folder of images");
  }
  std::ranges::sort(notes);
  if (!notes.empty())
    ctx.warn(fmt::format("{}: passed over what is not named like a table: {}.", folder, quoted_list(notes)));
}

std::vector<Asset> file_assets(const std::string& folder, const fs::path& scratch, const Context& ctx) {
  const std::vector<std::string> files = table_files(folder);
  if (files.empty() || holds_recordings(folder)) {
    std::vector<Asset> machines;
    for (const std::string& own : recording_folders(folder, !holds_recordings(folder))) {
      if (!holds_results(own, scratch)) machines.push_back({fs::path(own).filename(), {own}});
    }
    if (!machines.empty() && machines.size() <= data::kMaxAssets) return machines;
  }
  if (files.empty() || files.size() > data::kMaxAssets) {
    throw Error(ErrorCode::bad_data, fmt::format("{} holds {}", folder, counted(files.size(), "table")),
                fmt::format("Give a folder with one file for each asset, and at most {}", data::kMaxAssets));
  }
  std::map<std::string, std::size_t> namesakes;
  for (const std::string& file : files) ++namesakes[group_key(bare_name(file))];
  std::vector<Asset> assets;
  std::error_code error;
  for (const std::string& file : files) {
    const std::string name = bare_name(file);
    const std::size_t bytes = fs::file_size(file, error);
    assets.push_back({namesakes[group_key(name)] == 1 ? name : fs::path(file).filename().string(),
                      {file, nullptr, error ? 0 : bytes}});
    if (error) assets.back().flaw = fmt::format("{} is not a readable file ({}).", file, error.message());
  }

  add_unread(assets, folder, scratch, ctx);
  return assets;
}

}  // namespace

ReadOptions Asset::reading(ReadOptions options, const std::optional<std::string>& group_by) const {
  options.stores.clear();
  if (data.store) options.stores[data.path] = data.store;
  if (test && test->store) options.stores[test->path] = test->store;
  if (group_by) options.ignore.push_back(*group_by);
  return options;
}

std::vector<Asset> find_assets(const std::string& path, const std::optional<std::string>& group_by,
                               const ReadOptions& options, const fs::path& scratch, const Context& ctx) {
  std::error_code ignored;
  const bool is_folder = !options.store_of(path) && fs::is_directory(path, ignored);
  if (is_folder == group_by.has_value()) {
    throw Error(ErrorCode::bad_usage, fmt::format("{} is {}", path, is_folder ? "a folder" : "not a folder"),
                "Give a fleet as one table with --group-by, or as a folder of files without it");
  }
  if (is_folder && fs::equivalent(path, scratch, ignored)) {
    throw Error(ErrorCode::bad_output, path + " is also the folder for the results", "Choose another with --out");
  }
  std::vector<Asset> assets =
      is_folder ? file_assets(path, scratch, ctx) : grouped_assets(path, *group_by, options, scratch, ctx);
  std::ranges::sort(assets, {}, &Asset::name);
  return assets;
}

void add_tests(std::vector<Asset>& assets, std::vector<Asset> tests) {
  std::map<std::string, std::size_t> places;
  for (std::size_t i = 0; i < assets.size(); ++i) places.emplace(group_key(assets[i].name), i);
  for (Asset& test : tests) {
    const auto place = places.find(group_key(test.name));
    if (place != places.end()) {
      assets[place->second].test = std::move(test.data);
      if (!test.flaw.empty()) assets[place->second].flaw = test.flaw;
      continue;
    }
    if (test.flaw.empty()) test.flaw = "It is in --test, and has no healthy history to learn from.";
    assets.push_back(std::move(test));
  }
  for (Asset& asset : assets) {
    if (!asset.test && asset.flaw.empty()) asset.flaw = "It has no rows in --test.";
  }
}

std::string folder_name(const std::string& asset) {
  constexpr std::size_t kLongest = 64;
  std::string plain;
  for (const char c : asset) {
    const bool alphanumeric = (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
    if (alphanumeric || (!plain.empty() && (c == '-' || c == '_'))) {
      plain += c;
    } else if (!plain.empty() && plain.back() != '-') {
      plain += '-';
    }
    if (plain.size() == kLongest) break;
  }
  // Windows keeps these for devices, also on a share.
  const std::string lower = fold(plain);
  const bool device = data::listed(lower, "con prn aux nul") ||
                      (lower.size() == 4 && data::listed(lower.substr(0, 3), "com lpt") && data::is_digit(lower[3]));
  return plain == asset && !plain.empty() && !device ? plain : plain + "~" + sha256(asset).substr(0, 12);
}

}  // namespace andon::fleet
