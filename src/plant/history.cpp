#include "plant/history.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <ranges>

#include "core/text.hpp"
#include "data/cells/stamp.hpp"
#include "data/image_set.hpp"
#include "data/joined_files.hpp"
#include "plant/bridge.hpp"

namespace andon::plant {
namespace {

bool is_parquet(const std::string& path) {
  std::string start(5, '\0');
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored) &&
         std::ifstream(path, std::ios::binary).read(start.data(), 5) && start == "PAR1\x15";
}

}  // namespace

Period period_of(std::string_view from, std::string_view to) {
  const auto bound = [](std::string_view text, double otherwise) {
    if (trim(text).empty()) return otherwise;
    const std::optional<double> time = time_in(text);
    if (!time)
      throw Error(ErrorCode::bad_usage, fmt::format("'{}' is no time", shortened(text)),
                  "Give one such as 2024-03-04 or \"2024-03-04 06:00\"");
    const std::optional<data::Stamp> stamp = data::parse_stamp(trim(text));
    return *time + (otherwise > 0 && stamp && !stamp->has_clock ? data::kSecondsPerDay : 0);
  };
  const Period period{bound(from, -HUGE_VAL), bound(to, HUGE_VAL)};
  if (period.from >= period.to) throw Error(ErrorCode::bad_usage, "The period ends before it starts", "");
  return period;
}

void fetch_history(const AssetConfig& asset, const Config& config, const Period& period,
                   const std::filesystem::path& file, const Context& ctx) {
  std::ofstream out(file, std::ios::binary);
  config.sources.at(asset.source).source->write_history(asset, period, out, ctx);
  if (!out.flush())
    throw Error(ErrorCode::bad_output, "The history cannot be written to " + file.parent_path().string(),
                "Free some space there");
  std::ifstream in(file);
  if (std::string header; !std::getline(in, header) || in.peek() == EOF)
    throw Error(ErrorCode::bad_data, fmt::format("The source '{}' has no readings of it in that period", asset.source),
                "Check its tags, or give another period");
}

HistoryInputs::~HistoryInputs() {
  if (std::error_code ignored; !scratch_.empty()) std::filesystem::remove_all(scratch_, ignored);
}

std::filesystem::path HistoryInputs::new_file() {
  if (scratch_.empty()) {
    std::string pattern = std::filesystem::temp_directory_path() / "andon-history-XXXXXX";
    if (::mkdtemp(pattern.data()) == nullptr)
      throw Error(ErrorCode::bad_output, "No temporary folder can be made", "Set TMPDIR to a folder with room");
    scratch_ = pattern;
  }
  return scratch_ / fmt::format("{}.csv", ++files_);
}

std::string HistoryInputs::of_files(const std::vector<std::string>& paths, bool joins_folder) {
  std::vector<JoinedFile> files;
  const bool is_told_to_join = joins_folder || paths.size() > 1;
  for (const std::string& path : paths) {
    const bool is_folder =
        (is_told_to_join || std::ranges::all_of(table_files(path), is_parquet)) && holds_tables(path);
    if (paths.size() == 1 && !is_folder && !is_parquet(path)) return path;
    if (path == "-")
      throw Error(ErrorCode::bad_usage, "Standard input cannot be one of several files", "Save it as a file");
    for (const std::string& file : is_folder ? table_files(path) : std::vector{path}) files.push_back({file, file});
  }
  for (JoinedFile& file : files) {
    if (!is_parquet(file.path)) continue;
    file.path = new_file();
    Bridge("parquet.py", "", {{"from", file.name}, {"to", file.path}})
        .finish([&](const Json&) { ctx_.progress("Reading " + file.name); }, ctx_);
  }
  std::vector<std::string> read(files.size());
  std::ranges::transform(files, read.begin(), &JoinedFile::path);
  if (!is_told_to_join && files.size() > 1 && !follow_one_another(read, ReadOptions().encoding))
    throw Error(ErrorCode::bad_usage,
                fmt::format("The Parquet files in {} do not follow one another in time", paths[0]),
                "Give --join if they are one table. As a fleet, run them from Python or export them as CSV");
  const std::string name =
      paths.size() == 1
          ? paths[0]
          : fmt::format("{} and {}", paths[0], paths.size() == 2 ? paths[1] : counted(paths.size() - 1, "more file"));
  read_.stores[name] = joined_files(std::move(files), read_, ctx_);
  return name;
}

std::string HistoryInputs::of_asset(const Config& config, const std::string& asset, std::string_view period) {
  if (!config.assets.contains(asset)) {
    const auto names = std::views::keys(config.assets);
    throw Error(ErrorCode::bad_usage, fmt::format("{} has no asset '{}'", config.file, shortened(asset)),
                names.empty() ? "" : "Choose from " + quoted_list(std::vector(names.begin(), names.end())));
  }
  const AssetConfig& own = *config.assets.at(asset);
  const std::size_t dots = period.find("..");
  if (config.sources.at(own.source).type->is_files) {
    if (!period.empty())
      throw Error(ErrorCode::bad_usage, "--period does not apply to files",
                  "Name those that you want, without --config");
    if (read_.encoding == ReadOptions().encoding) read_.encoding = own.read.encoding;
    if (read_.date_order.empty()) read_.date_order = own.read.date_order;
    if (read_.decimal.empty()) read_.decimal = own.read.decimal;
    return of_files({own.place}, true);
  }
  if (!period.empty() && dots == std::string_view::npos)
    throw Error(ErrorCode::bad_usage, "--period is no range", "Give FROM..TO, of which either may be left out");
  const std::filesystem::path file = new_file();
  fetch_history(own, config, period.empty() ? Period() : period_of(period.substr(0, dots), period.substr(dots + 2)),
                file, ctx_);
  read_.is_by_exception = own.read.is_by_exception;
  read_.stores[asset] = joined_files({{file, asset}}, {}, ctx_);
  return asset;
}

}  // namespace andon::plant
