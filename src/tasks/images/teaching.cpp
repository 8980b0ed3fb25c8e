#include "tasks/images/teaching.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "engine/image_plan.hpp"
#include "numeric/statistics.hpp"
#include "tasks/images/photo_file.hpp"
#include "tasks/images/planted_defects.hpp"

namespace andon {
namespace {

constexpr double kOutlying = 4;             // robust deviations
constexpr double kLeastOutlying = 0.1;      // as a share of the usual score, since a few images may agree by chance
constexpr std::size_t kLeastOfVariant = 8;  // fewer in a row may well be like bad parts
constexpr std::size_t kBytesOfBadPatches = 64'000'000;  // about 200 parts, with the default plans

/// Marks the good images that score too high for the others' tail.
std::vector<bool> standing_out(const ImageFit& fit) {
  std::vector<bool> marked(fit.held_out.size());
  for (std::size_t m = 0; m < fit.model.members.size() && marked.size() > kFewShots; ++m) {
    std::vector<double> scores(marked.size());
    std::ranges::transform(fit.held_out, scores.begin(),
                           [&](const auto& image_scores) { return std::log(image_scores[m].score + 1e-9); });
    std::vector<double> sorted = scores;
    const double median = quantile(sorted, 0.5);
    const double limit = median + std::max(kLeastOutlying, kOutlying * robust_deviation(scores, median));
    for (std::size_t i = 0; i < marked.size(); ++i) marked[i] = marked[i] || scores[i] > limit;
  }
  if (2 * std::ranges::count(marked, true) >= std::ssize(marked)) marked.assign(marked.size(), false);
  return marked;
}

/// A run of images that all stand out may be a variant of the product that one fold had to itself.
bool mark_runs_as_variants(GoodImages& good, const std::vector<bool>& marked, const Context& ctx) {
  bool any = false;
  for (std::size_t begin = 0, end = 0; begin < marked.size(); begin = end + 1) {
    for (end = begin; end < marked.size() && marked[end];) ++end;
    if (end - begin < kLeastOfVariant) continue;
    const std::size_t variant = std::ranges::max(good.variants) + 1;
    std::ranges::fill(std::span(good.variants).subspan(begin, end - begin), variant);
    ctx.warn(
        fmt::format("{}: '{}' to '{}' differ from the other images, and are learnt as a good variant of the product.",
                    good.source.name, good.files[begin].id, good.files[end - 1].id));
    any = true;
  }
  return any;
}

[[noreturn]] void refuse_both(const ImageSet& bad, const ImageFile& own, const ImageSet& good, const ImageFile& twin) {
  throw Error(
      ErrorCode::bad_data,
      fmt::format("The same image is among the bad parts, as '{}' in {}, and among the good ones, as '{}' in {}",
                  own.id, bad.name, twin.id, good.name),
      "Take it out of the folder where it does not belong");
}

/// The survey reads only a sample of many good images, and this looks at all that have a bad one's size.
void require_no_copy(const ImageSet& bad, std::span<const std::string> hashes, const ImageSet& good) {
  std::error_code ignored;
  std::set<std::uintmax_t> sizes;
  for (const ImageFile& file : bad.files) sizes.insert(std::filesystem::file_size(file.path, ignored));
  for (const ImageFile& file : good.files) {
    if (!sizes.contains(std::filesystem::file_size(file.path, ignored))) continue;
    const PhotoFile read = read_photo(file.path);
    if (const auto same = std::ranges::find(hashes, read.sha256); read.photo && same != hashes.end())
      refuse_both(bad, bad.files[same - hashes.begin()], good, file);
  }
}

}  // namespace

BadImages survey_bad(const PictureOptions& options, const ImageSet& offered, const GoodImages& good,
                     const Context& ctx) {
  BadImages bad{.escape_rate = options.escape_rate.value_or(kUsualEscapeRate)};
  if (std::isnan(bad.escape_rate) || bad.escape_rate <= 0 || bad.escape_rate > 0.5)
    throw Error(ErrorCode::bad_usage, "--escape-rate is out of range", "Give a share above 0 and up to 0.5");
  if (options.escape_rate && !options.bad) {
    throw Error(ErrorCode::bad_usage, "--escape-rate cannot be kept without known bad parts",
                "Give images of some with --bad");
  }
  if (!options.bad) return bad;

  const ImageSet set = list_images(*options.bad, ctx);
  if (const auto labelled = std::ranges::find(set.files, 0, &ImageFile::label); labelled != set.files.end()) {
    throw Error(ErrorCode::bad_data,
                fmt::format("--bad takes in '{}', which lies in a subfolder of good images", labelled->id),
                "Give a folder that holds only bad parts");
  }
  const PictureCheck check(good.measures);
  std::vector<std::string> hashes(set.files.size());
  std::vector<std::string> faults(hashes.size());
  std::vector<std::optional<std::size_t>> twins(hashes.size());
  parallel_task(ctx, "Reading the bad images", hashes.size(), [&](std::size_t i) {
    const PhotoFile read = read_photo(set.files[i].path);
    hashes[i] = read.sha256;
    faults[i] = read.fault;
    if (!read.photo) return;
    twins[i] = good.twin_of(*read.photo);
    const std::string_view trouble = check.trouble(measures_of(grey_copy(*read.photo), good.exposure, good.focus));
    if (!trouble.empty()) faults[i] = fmt::format("It is a {}", trouble);
  });
  require_no_copy(set, hashes, offered);
  for (std::size_t i = 0; i < hashes.size(); ++i) {
    if (const std::optional<std::size_t> twin = twins[i]) refuse_both(set, set.files[i], offered, good.files[*twin]);
    if (faults[i].empty() && bad.hashes.insert(hashes[i]).second) bad.files.push_back(set.files[i]);
  }
  warn_of_unreadable(set, faults, "Such a file does not count as a known bad part", ctx);
  if (bad.files.empty()) {
    throw Error(ErrorCode::bad_data, "No image in " + set.name + " can serve as a known bad part",
                "Give images that were taken as the good ones were");
  }
  bad.source = source_of(set, hashes);
  return bad;
}

ImageFit fit_without_odd(GoodImages& good, const std::function<ImageFit()>& fit, std::vector<std::string>& left_out,
                         const Context& ctx) {
  ImageFit fitted = fit();
  if (mark_runs_as_variants(good, standing_out(fitted), ctx)) fitted = fit();
  const std::vector<bool> marked = standing_out(fitted);
  for (std::size_t i = 0; i < marked.size(); ++i) {
    if (marked[i]) left_out.push_back(good.files[i].id);
  }
  if (left_out.empty()) return fitted;
  good.remove(marked);
  return fit();
}

void warn_of_left_out(const GoodImages& good, std::span<const std::string> left_out, const Context& ctx) {
  if (left_out.empty()) return;
  ctx.warn(
      fmt::format("{}: these images stand out from the others, so Andon takes them for bad parts and leaves them out: "
                  "{}. If one shows a variant that is good, put several such images in a subfolder.",
                  good.source.name, quoted_list(left_out, 20)));
}

void score_known_parts(ImageModel& model, const GoodImages& good, const BadImages& bad, const Context& ctx) {
  std::vector<PlantedDefect> planted = plant_defects(model, good, ctx);
  std::vector<std::pair<PartScore, const ImageFile*>> parts(bad.files.size());
  parallel_task(ctx, "Scoring the known bad parts", parts.size(), [&](std::size_t i) {
    parts[i] = {model.inspect(*reread_photo(bad.files[i].path), ctx).part(), &bad.files[i]};
  });
  std::ranges::stable_sort(parts, {}, [](const auto& part) { return part.first.score; });
  KnownParts& known = *model.known;
  known.planted = std::move(planted);
  known.escape_rate = bad.escape_rate;
  std::size_t bytes = 0;
  for (const auto& [score, file] : parts) {
    known.bad.push_back(score);
    if (bytes >= kBytesOfBadPatches) continue;
    const PartPatches patches = model.patches_of(FocusedPhoto(model.focus, *reread_photo(file->path)));
    model.bad_patches.push_back(std::make_shared<const std::vector<PackedPatches>>(patches.begin(), patches.end()));
    for (const PackedPatches& grid : *model.bad_patches.back()) bytes += grid.bytes();
  }

  const PartLimits limits = model.limits();
  std::vector<std::string> passing;
  for (std::size_t i = 0; i < known.bad.size(); ++i) {
    if (limits(known.bad[i]) == PartVerdict::normal) passing.push_back(parts[i].second->id);
  }
  if (!passing.empty()) {
    ctx.warn(fmt::format(
        "These known bad parts pass: {}. A lower --escape-rate stops them, and sends more good parts to review.",
        quoted_list(passing, 20)));
  }
  if (known.bad.empty() || 3 * limits.count(known.good, PartVerdict::normal) >= known.good.size()) return;
  ctx.warn(
      fmt::format("Most good parts will need review. The known bad part that looks most like them is '{}': check "
                  "that its defect shows, or give more good images.",
                  parts[0].second->id));
}

ImageModel fitted_again(const ImageModel& before, const ImageSet& images, const NeuralOptions& options,
                        const Context& ctx) {
  GoodImages good = survey_like(images, before.focus, before.exposure, ctx);
  ImageTrainer trainer(good, options);
  const auto fit = [&] {
    for (const ImageMember& member : before.members) {
      Plan plan = member.plan;
      if (const auto turns = plan.detector.params.values.find(kTurns.name); turns != plan.detector.params.values.end())
        turns->second = std::min(turns->second, static_cast<double>(usual_turns(good.files.size(), false)));
      trainer.add(plan, ctx);
    }
    return trainer.finish(before.false_alarm_rate);
  };
  std::vector<std::string> left_out;
  ImageModel model = fit_without_odd(good, fit, left_out, ctx).model;
  const auto weights = [](const ImageMember& member) { return member.extractor->sha256(); };
  if (!std::ranges::equal(model.members, before.members, {}, weights, weights))
    throw Error(ErrorCode::bad_model, "The weights at hand are not those of the model",
                "Fit a new one with `andon run`");

  const KnownParts old = before.known.value_or(KnownParts());
  model.known = {.good = model.known.value_or(KnownParts()).good,
                 .bad = old.bad,
                 .planted = plant_defects(model, good, ctx),
                 .escape_rate = old.escape_rate,
                 .first_seen = old.first_seen ? old.first_seen : old.smallest_seen(before.limits())};
  model.bad_patches = before.bad_patches;
  model.score_bad_again(ctx);
  return model;
}

void unlabel_taught(ImageSet& scored, std::span<const std::string> hashes, const std::set<std::string>& taught,
                    std::string_view sort, const Context& ctx) {
  std::vector<std::string> ids;
  for (std::size_t i = 0; i < hashes.size(); ++i) {
    if (!taught.contains(hashes[i])) continue;
    ids.push_back(scored.files[i].id);
    scored.files[i].label = kUnlabelled;
  }
  if (ids.empty()) return;
  ctx.warn(fmt::format(
      "These images are among the {} ones too, so their verdicts prove nothing and no metric counts them: {}.", sort,
      quoted_list(ids, 5)));
}

}  // namespace andon
