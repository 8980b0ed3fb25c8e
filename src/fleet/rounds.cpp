#include "fleet/rounds.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "core/file.hpp"
#include "core/hash.hpp"
#include "core/parsing.hpp"
#include "core/text.hpp"
#include "core/version.hpp"
#include "fleet/files.hpp"
#include "report/json_parts.hpp"

namespace andon::fleet {
namespace {

constexpr const char* kRecordFile = "asset.json";
constexpr std::size_t kMostRecordBytes = std::size_t{1} << 20U;

/// Null unless it is whole, of these inputs, and still beside its results.
Json earlier_record(const std::filesystem::path& folder, const std::string& inputs) try {
  Json record = parse_json(read_file(folder / kRecordFile, kMostRecordBytes, ErrorCode::bad_data));
  const auto is_there = [&](const Json& name) { return std::filesystem::exists(folder / name.get<std::string>()); };
  record.at("standing").get<Standing>();
  return record.at("inputs") == inputs && std::ranges::all_of(record.at("files"), is_there) ? record : Json();
} catch (const std::exception&) {
  return {};
}

}  // namespace

Rounds::Rounds(const std::vector<Asset>& assets, std::filesystem::path out, const char* task, const Context& ctx)
    : assets_(assets), out_(std::move(out)), task_(task), ctx_(ctx) {
  standings_.reserve(assets.size());
  for (const Asset& asset : assets) standings_.push_back({.asset = asset.name, .summary = asset.flaw});
}

Rounds::~Rounds() { ::rmdir((out_ / kAssetsFolder).c_str()); }  // if no asset was done

void Rounds::side_by_side(std::size_t count, const std::function<void(std::size_t)>& job) const {
  if (2 * count > static_cast<std::size_t>(ctx_.thread_count())) return parallel_each(ctx_, count, job);
  for (std::size_t i = 0; i < count; ++i) job(i);
}

void Rounds::count_done() {
  const std::scoped_lock lock(reporting_);
  ctx_.progress(task_, static_cast<double>(++done_) / static_cast<double>(assets_.size()));
}

bool Rounds::attempt(std::size_t asset, const std::function<void()>& step) {
  try {
    if (assets_[asset].flaw.empty()) {
      step();
      return true;
    }
  } catch (const Error& error) {
    if (error.code() == ErrorCode::cancelled || error.code() == ErrorCode::bad_output) throw;
    standings_[asset].summary = error.what();
  } catch (const std::exception& error) {
    standings_[asset].summary = fmt::format("It failed: {}.", error.what());
  }
  count_done();
  return false;
}

Json Rounds::settle(std::size_t asset, const Json& inputs, const Work& work) {
  const std::filesystem::path path = out_ / kAssetsFolder / folder_name(assets_[asset].name);
  const std::string digest = sha256(compact({version(), ctx_.seed, inputs}));
  Json record = earlier_record(path, digest);
  if (record.is_null()) {
    std::filesystem::create_directories(path.parent_path());
    std::error_code ignored;
    std::filesystem::remove(path / kRecordFile, ignored);  // it must never describe other results than its own
    OutputFolder folder(path);
    record = work(folder, {.seed = ctx_.seed, .threads = ctx_.threads, .cancelled = ctx_.cancelled});
    record["inputs"] = digest;
    record["files"] = folder.names();
    replace_file(path / kRecordFile, report::dump(record));
  } else {
    ++resumed_;
  }
  record["standing"].get_to(standings_[asset]);
  standings_[asset].asset = assets_[asset].name;
  count_done();
  return record;
}

void Rounds::finish(Result& result, OutputFolder& folder) && {
  result.assets = std::move(standings_);
  result.resumed = resumed_;
  std::ranges::sort(result.assets, needs_more_attention);
  std::vector<const Standing*> broken;
  for (const Standing& standing : result.assets) {
    if (standing.status == Status::broken) broken.push_back(&standing);
  }
  if (broken.size() == result.assets.size()) {
    const auto named = std::ranges::find_if(broken, [](const Standing* own) { return !own->asset.empty(); });
    const std::string& cause = (named == broken.end() ? broken.front() : *named)->summary;
    throw Error(ErrorCode::bad_data,
                fmt::format("None of {} could be done. The first: {}", counted(broken.size(), "asset"),
                            cause.substr(0, cause.size() - 1)),
                "");
  }
  constexpr std::size_t kSingly = 3;
  for (std::size_t i = 0; i < std::min(kSingly, broken.size()); ++i)
    ctx_.warn(fmt::format("Asset '{}' is left out. {}", shortened(broken[i]->asset), broken[i]->summary));
  if (broken.size() > kSingly)
    ctx_.warn(fmt::format("fleet.csv lists all {} that are left out.", counted(broken.size(), "asset")));
  ctx_.throw_if_cancelled();
  save(result, folder);
}

}  // namespace andon::fleet
