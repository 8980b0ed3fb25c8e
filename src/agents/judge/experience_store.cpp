#include "agents/judge/experience_store.hpp"

#include <dirent.h>
#include <fmt/core.h>
#include <sys/file.h>

#include <algorithm>

#include "core/asset.hpp"
#include "core/file.hpp"
#include "core/hash.hpp"

namespace andon {

namespace fs = std::filesystem;

std::span<const Asset> experience_assets();

std::vector<Experience> shipped_experience(const Context& ctx) {
  const std::span<const Asset> assets = experience_assets();
  std::vector<Experience> sets;
  for (const Asset& asset : assets) sets.push_back(parse_experience(asset.bytes, std::string(asset.name), ctx));
  return sets;
}

void add_experience(std::vector<Experience>& sets, const fs::path& folder, const Context& ctx) {
  std::error_code error;
  std::vector<fs::path> files(fs::directory_iterator(folder, error), {});
  if (error) {
    throw Error(ErrorCode::bad_usage, fmt::format("Cannot read the folder {}: {}", folder.string(), error.message()),
                "Give a folder that `andon judge collect` wrote");
  }
  std::ranges::sort(files);
  for (const fs::path& file : files) {
    if (const std::string name = file.filename(); name.starts_with('.') || !name.ends_with(kExperienceEnding)) continue;
    ctx.progress("Reading experience");
    Experience set = read_experience(file, ctx);
    if (const auto same = std::ranges::find(sets, set.inputs, &Experience::inputs); same != sets.end())
      set.group = same->group;
    if (!set.records.empty()) sets.push_back(std::move(set));
  }
}

std::string default_name(const std::string& data, const Experience& experience) {
  constexpr std::size_t kLongest = 100;  // bytes, well within a file's name
  const fs::path path = fs::path(data).lexically_normal();
  const std::string file = (path.has_filename() ? path : path.parent_path()).filename();
  const std::string stem = file.substr(0, file.find('.'));
  const std::string digest =
      sha256(fmt::format("{} {} {}", experience.inputs, experience.seed, experience.false_alarm_rate));
  return fmt::format("{}-{}", stem.empty() || stem == "-" || stem.size() > kLongest ? "set" : stem,
                     digest.substr(0, 8));
}

void remember(Experience outcome, const fs::path& folder, const Context& ctx) {
  std::error_code reported_on_writing;
  fs::create_directories(folder, reported_on_writing);
  const std::unique_ptr<DIR, int (*)(DIR*)> lock(opendir(folder.c_str()), closedir);
  if (lock) flock(dirfd(lock.get()), LOCK_EX);

  const fs::path file = folder / (outcome.name + std::string(kExperienceEnding));
  if (fs::exists(file, reported_on_writing)) {
    Experience saved = read_experience(file, ctx);
    if (std::erase_if(outcome.records, [&](const Record& record) { return saved.has(record.plan); });
        outcome.records.empty())
      return;
    saved.records.insert(saved.records.end(), outcome.records.begin(), outcome.records.end());
    outcome = std::move(saved);
  }
  replace_file(file, serialise(outcome));
}

}  // namespace andon
