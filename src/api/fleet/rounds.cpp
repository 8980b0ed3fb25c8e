#include "api/fleet/rounds.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "api/fleet/fleet.hpp"
#include "core/file.hpp"
#include "core/hash.hpp"
#include "core/parsing.hpp"
#include "core/text.hpp"
#include "core/version.hpp"
#include "report/earlier_outputs.hpp"
#include "report/json_parts.hpp"

namespace andon::fleet {
namespace {

constexpr const char* kRecordFile = "asset.json";
constexpr std::size_t kMostRecordBytes = std::size_t{1} << 20U;

/// Returns null unless the record is whole and of these inputs, and its results are as they were written.
Json earlier_record(const std::filesystem::path& folder, const std::string& inputs) try {
  Json record = parse_json(read_file(folder / kRecordFile, kMostRecordBytes, ErrorCode::bad_data));
  record.at("standing").get<AssetSummary>();
  if (record.at("inputs") != inputs) return {};
  for (const auto& [name, digest] : record.at("sha256").items()) {
    if (digest != file_digest(folder / name)) return {};
  }
  return record;
} catch (const std::exception&) {
  return {};
}

/// An output that is damaged beyond recognition looks like a user's own file. It is kept under another name, so that
/// it does not stop the fleet.
void set_aside_strange_files(const std::filesystem::path& folder) {
  for (const std::string& name :
       table_files_and({"model.andon", "report.html", "run.json", "score.json", kRecordFile})) {
    const std::filesystem::path file = folder / name;
    if (std::error_code ignored; is_regular_file(file, ignored) && !is_own_output(file))
      std::filesystem::rename(file, folder / fmt::format("{}.kept-{:.8}", name, file_digest(file)));
  }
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
    set_aside_strange_files(path);
    OutputFolder folder(path);
    record = work(folder, quiet_context());
    record["inputs"] = digest;
    for (const std::string& name : folder.names()) record["sha256"][name] = file_digest(path / name);
    replace_file(path / kRecordFile, report::dump(record));
  } else {
    ++resumed_;
  }
  record["standing"].get_to(standings_[asset]);
  standings_[asset].asset = assets_[asset].name;
  count_done();
  return record;
}

void Rounds::finish(const RunRequest& request, Result& result, OutputFolder& folder) && {
  for (AssetSummary& standing : standings_) standing.summary = request.shown(standing.summary);
  result.assets = std::move(standings_);
  result.resumed = resumed_;
  allow_for_chance(result.assets, result.assets.size() - result.count(Status::broken));
  std::ranges::sort(result.assets, needs_more_attention);
  std::vector<const AssetSummary*> broken;
  for (const AssetSummary& standing : result.assets) {
    if (standing.status == Status::broken) broken.push_back(&standing);
  }
  if (broken.size() == result.assets.size()) {
    const auto named = std::ranges::find_if(broken, [](const AssetSummary* own) { return !own->asset.empty(); });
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
  result.data = request.shown(result.data);
  for (std::string& warning : result.warnings) warning = request.shown(warning);
  save(result, folder);
}

}  // namespace andon::fleet
