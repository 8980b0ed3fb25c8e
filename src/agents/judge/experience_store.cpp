#include "agents/judge/experience_store.hpp"

#include <dirent.h>
#include <fmt/core.h>
#include <sys/file.h>

#include <algorithm>
#include <cmath>

#include "core/asset.hpp"
#include "core/file.hpp"
#include "core/hash.hpp"

namespace andon {
namespace {

constexpr std::size_t kFewValues = 10;
constexpr std::size_t kManyRows = 12000;  // beyond which the detectors sample

double size_of(std::size_t count) { return std::log10(static_cast<double>(std::max<std::size_t>(count, 1))); }

Figures column_figures(const Profile& profile) {
  std::vector<const ColumnProfile*> varying;
  for (const ColumnProfile& column : profile.columns) {
    if (column.type == ColumnType::category ? column.distinct > 1 : column.deviation > 0) varying.push_back(&column);
  }
  const auto mean = [&](auto measure) {
    double sum = 0;
    for (const ColumnProfile* column : varying) sum += static_cast<double>(measure(*column));
    return varying.empty() ? 0 : sum / static_cast<double>(varying.size());
  };
  const auto discrete = [](const ColumnProfile& column) {
    return column.type == ColumnType::category || column.distinct <= kFewValues;
  };
  Figures figures{
      {"columns", size_of(varying.size())},
      {"constants", 1 - static_cast<double>(varying.size()) / static_cast<double>(profile.columns.size())},
      {"discreteness", mean(discrete)},
      {"skew", mean([&](const ColumnProfile& column) {
         return discrete(column) ? 0 : std::abs(column.mean - column.median) / column.deviation;
       })},
      {"tails", mean([&](const ColumnProfile& column) {
         if (column.type == ColumnType::category) return 0.0;
         return std::log10(std::max(column.most - column.mean, column.mean - column.least) / column.deviation);
       })},
      {"correlation", profile.correlation},
      {"duplicates", profile.duplicate_share}};
  if (profile.kind == Kind::series) {
    figures.insert({{"autocorrelation", profile.autocorrelation},
                    {"period", size_of(profile.period)},
                    {"wandering", mean([](const ColumnProfile& column) { return column.wandering; })}});
  }
  return figures;
}

}  // namespace

Figures figures_of(const Profile& profile) {
  Figures figures = profile.columns.empty() ? Figures() : column_figures(profile);
  figures.insert(profile.figures.begin(), profile.figures.end());
  figures.emplace("rows", size_of(std::min(profile.rows, kManyRows)));
  std::erase_if(figures, [](const auto& figure) { return !std::isfinite(figure.second); });
  return figures;
}

std::vector<Metrics> measure_members(Scores blend, MatrixView members, std::span<const std::int8_t> labels,
                                     double false_alarm_rate) {
  const double threshold = threshold_for(false_alarm_rate);
  std::vector<Metrics> metrics;
  for (std::size_t m = 0; m < members.cols; ++m) {
    for (std::size_t i = 0; i < blend.size(); ++i) {
      if (blend.judged(i)) blend.alarm[i] = (blend.score[i] = members(i, m)) < threshold ? 0 : 1;
    }
    metrics.push_back(measure(blend, labels));
  }
  return metrics;
}

Record record_of(const Plan& plan, const Metrics& metrics, const Brief& brief) {
  return {.plan = plan,
          .failed = !metrics.auroc,
          .auroc = metrics.auroc.value_or(Record().auroc),
          .auprc = metrics.auprc.value_or(0),
          .false_alarm_rate = metrics.false_alarm_rate.value_or(0),
          .estimated_seconds = estimated_seconds(plan, brief.fitting, brief.scored_rows),
          .detection_rate = metrics.recall};
}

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
