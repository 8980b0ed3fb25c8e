#include "tasks/images/inspect_folder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <mutex>

#include "core/text.hpp"
#include "engine/alarm_tally.hpp"
#include "tasks/images/good_images.hpp"

namespace andon {
namespace {

constexpr std::size_t kBins = 1U << 15U;
constexpr double kMostFalseAlarms = 0.3;

/// Rises with the heat, and is finest around the usual values.
std::size_t bin_of(float heat) {
  return std::min(kBins - 1, static_cast<std::size_t>((1 + heat / (1 + std::abs(heat))) * (0.5F * kBins)));
}

constexpr std::size_t kWorstKept = 24;
constexpr double kMostMetricPixels = 1e6;  // a larger mask is reduced
constexpr double kOtherProportions = 1.25;

class FolderInspection {
 public:
  FolderInspection(const ImageModel& model, ImageSet set, bool may_pass, const Context& ctx)
      : model_(model),
        may_pass_(may_pass),
        ctx_(ctx),
        faults_(set.files.size()),
        unmasked_(set.files.size()),
        troubled_(set.files.size()) {
    const std::size_t count = set.files.size();
    masked_ = std::ranges::any_of(set.files, [](const ImageFile& file) { return !file.masks.empty(); });
    result_ = {.set = std::move(set),
               .scores = {std::vector<float>(count, NAN), std::vector<std::uint8_t>(count, 1),
                          std::vector<std::uint32_t>(count)},
               .member_scores = Matrix(count, model.members.size()),
               .findings = std::vector<ImageFinding>(count),
               .verdicts = std::vector(count, PartVerdict::needs_review),
               .hashes = std::vector<std::string>(count)};
  }

  const std::vector<ImageFile>& files() const { return result_.set.files; }

  void inspect(std::size_t index, const std::vector<ImageScore>* known, const HeatMapSink& heat_maps) {
    const ImageFile& file = files()[index];
    const PhotoFile read = read_photo(file.path);
    result_.hashes[index] = read.sha256;
    auto [seen, verdict, fault, found] = judge_image(model_, read, ctx_, known);
    if (verdict == PartVerdict::normal && !may_pass_) {
      verdict = PartVerdict::needs_review;
      found.cause = "unsure";
    }
    const ImageFinding& finding = result_.findings[index] = std::move(found);
    faults_[index] = fault;
    if (!fault.empty()) return;
    result_.scores.score[index] = seen.score;
    result_.scores.alarm[index] = verdict == PartVerdict::normal ? 0 : 1;
    result_.verdicts[index] = verdict;
    troubled_[index] = seen.trouble.empty() ? 0 : 1;
    std::ranges::copy(seen.members, result_.member_scores.row(index).begin());
    Picture& heat = seen.heat;
    if (heat_maps) heat_maps(derived_name(file) + ".png", heat_map_png(heat, finding.format));
    if (masked_ && file.label != kUnlabelled) compare_with_masks(index, heat);
    if (seen.trouble.empty()) rank(index, std::move(heat));
  }

  FolderFindings finish() && {
    warn_of_unreadable(result_.set, faults_, "Such a file has no score, and counts as an alarm", ctx_);
    warn_of("have no mask that can be read, and are left out of the pixel figures",
            [&](std::size_t i) { return unmasked_[i] != 0; });
    warn_of(fmt::format("do not have the good images' {} bits a channel, which may be why they stand out",
                        model_.usual.bits),
            [&](std::size_t i) {
              return result_.scores.alarm[i] != 0 && result_.findings[i].format.bits != model_.usual.bits;
            });
    warn_of(
        fmt::format("do not have the proportions of the usual good image, {} by {}, which may be why they stand out",
                    model_.usual.width, model_.usual.height),
        [&](std::size_t i) {
          return result_.scores.alarm[i] != 0 && has_other_proportions(result_.findings[i].format);
        });
    result_.source = source_of(result_.set, result_.hashes);
    result_.pixels = pixels_.metrics();
    conclude();
    return std::move(result_);
  }

 private:
  bool has_other_proportions(const PhotoFormat& format) const {
    const double ratio = static_cast<double>(format.width * model_.usual.height) /
                         static_cast<double>(format.height * model_.usual.width);
    return std::max(ratio, 1 / ratio) > kOtherProportions;
  }

  void warn_of(const std::string& trouble, const std::function<bool(std::size_t)>& has_it) const {
    std::vector<std::string> ids;
    for (std::size_t i = 0; i < files().size(); ++i) {
      if (result_.scores.judged(i) && has_it(i)) ids.push_back(files()[i].id);
    }
    if (!ids.empty())
      ctx_.warn(fmt::format("{}: these images {}: {}.", result_.set.name, trouble, quoted_list(ids, 5)));
  }

  void compare_with_masks(std::size_t index, const Picture& heat) {
    const ImageFile& file = files()[index];
    const PhotoFormat& format = result_.findings[index].format;
    const double scale =
        std::min(1.0, std::sqrt(kMostMetricPixels / static_cast<double>(format.width * format.height)));
    const auto side = [&](std::size_t pixels) {
      return static_cast<std::size_t>(std::ceil(scale * static_cast<double>(pixels)));
    };
    Picture marks(side(format.width), side(format.height));
    unmasked_[index] = file.label == 1 && file.masks.empty() ? 1 : 0;
    for (const std::filesystem::path& path : file.masks) {
      const PhotoFile mask = read_photo(path);
      unmasked_[index] |= mask.photo ? 0 : 1;
      if (!mask.photo) break;
      const Picture drawn = mask.photo->resized(marks.width, marks.height);
      const float level = std::ranges::max(drawn.values) / 2;  // some tools mark with 1, and some with 255
      for (std::size_t i = 0; i < drawn.values.size(); ++i) marks.values[i / 3] += drawn.values[i] > level ? 1 : 0;
    }
    if (unmasked_[index] != 0) return;
    const Regions defects = file.label == 1 ? image_tools().regions_above(marks, 0) : Regions();
    const Picture enlarged = image_tools().resized(heat, marks.width, marks.height);
    const std::scoped_lock lock(mutex_);
    pixels_.add(enlarged, defects);
  }

  void rank(std::size_t index, Picture heat) {
    const auto order = [&](const WorstImage& image) {
      return std::tuple(result_.scores.alarm[image.index] == 0, -result_.scores.score[image.index], image.index);
    };
    const std::scoped_lock lock(mutex_);
    std::vector<WorstImage>& worst = result_.worst;
    worst.push_back({index, std::move(heat)});
    std::ranges::sort(worst, {}, order);
    if (worst.size() > kWorstKept) worst.pop_back();
  }

  void conclude() {
    Verdict& verdict = result_.verdict = {.rows = files().size()};
    AlarmTally tally(model_.false_alarm_rate);
    for (std::size_t i = 0; i < verdict.rows; ++i) {
      if (!result_.scores.judged(i)) {
        ++verdict.unjudged;
      } else if (result_.scores.alarm[i] != 0) {
        ++verdict.alarms;
      }
      if (result_.verdicts[i] == PartVerdict::anomalous) tally.add(result_.scores.score[i]);
      if (troubled_[i] != 0) result_.troubled.push_back(i);
    }
    const auto tries = static_cast<double>(verdict.rows - verdict.unjudged);
    verdict.expected_alarms = may_pass_ ? std::pow(10, -model_.limits().pass) * tries : tries;
    verdict.margin =
        std::max(tally.margin_of_height(tries), tally.margin_of_count(tries, static_cast<double>(model_.good_images)));
    verdict.found = verdict.margin > 0;
    if (!result_.troubled.empty()) {
      const std::size_t first = result_.troubled.front();
      verdict.doubts.push_back(fmt::format("Check the camera: {} could not show the part, such as {}, a {}.",
                                           counted(result_.troubled.size(), "image"), shortened(files()[first].id),
                                           result_.findings[first].cause));
    }
    if (!model_.is_vouched_for()) verdict.doubts.emplace_back(kUnvouchedDoubt);
    if (may_pass_ && !verdict.found && verdict.alarms > result_.troubled.size())
      verdict.doubts.emplace_back("A part that alarmed has not passed, so look at it.");
    if (result_.tally().escapes() > 0) verdict.doubts.emplace_back("Do not rely on a pass of this model.");
    verdict.add_unread(result_.source.unread_rows);
  }

  const ImageModel& model_;
  bool may_pass_;
  const Context& ctx_;
  std::vector<std::string> faults_;
  std::vector<std::uint8_t> unmasked_;
  std::vector<std::uint8_t> troubled_;
  bool masked_ = false;
  FolderFindings result_;
  std::mutex mutex_;
  PixelTally pixels_;
};

}  // namespace

PixelTally::PixelTally() : bins_(kBins) {}

void PixelTally::add(const Picture& heat, const Regions& defects) {
  ++counts_.images;
  counts_.regions += defects.areas.size();
  for (std::size_t pixel = 0; pixel < heat.values.size(); ++pixel) {
    Bin& bin = bins_[bin_of(heat.values[pixel])];
    const std::int32_t region = defects.of_pixel.empty() ? 0 : defects.of_pixel[pixel];
    ++(region == 0 ? bin.good : bin.faulty);
    if (region != 0) bin.regions += 1 / static_cast<double>(defects.areas[region - 1]);
  }
}

std::optional<PixelMetrics> PixelTally::metrics() const {
  Bin total;
  for (const Bin& bin : bins_) total = {total.good + bin.good, total.faulty + bin.faulty, total.regions + bin.regions};
  if (total.good == 0 || total.faulty == 0) return {};

  PixelMetrics metrics = counts_;
  Bin passed;  // as shares of the totals
  for (std::size_t index = kBins; index-- > 0;) {
    const Bin& bin = bins_[index];
    const Bin step{bin.good / total.good, bin.faulty / total.faulty, bin.regions / total.regions};
    metrics.auroc += step.good * (passed.faulty + step.faulty / 2);
    if (const double within = std::min(step.good, kMostFalseAlarms - passed.good); within > 0) {
      metrics.aupro += within * (passed.regions + step.regions * within / step.good / 2) / kMostFalseAlarms;
    }
    passed = {passed.good + step.good, passed.faulty + step.faulty, passed.regions + step.regions};
  }
  return metrics;
}

JudgedImage judge_image(const ImageModel& model, const PhotoFile& file, const Context& ctx,
                        const std::vector<ImageScore>* known) {
  JudgedImage judged;
  if (file.photo)
    judged.seen =
        known != nullptr ? model.conclude(*known, {model.focus, *file.photo}) : model.inspect(*file.photo, ctx);
  if (!std::isfinite(judged.seen.score)) {
    const std::string fault = file.photo ? "Its score is not a number" : file.fault;
    return {.fault = fault, .finding = {"unreadable: " + fault}};
  }
  Inspection& seen = judged.seen;
  seen.heat = softened(seen.heat);
  judged.verdict = model.verdict(seen);
  const PhotoFormat format = file.photo->format();
  judged.finding = {std::string(seen.trouble), format};
  if (judged.alarm() && judged.is_of_part())
    judged.finding = {std::string(seen.cause), format, defects_in(seen.heat, format.width, format.height)};
  return judged;
}

PartTally FolderFindings::tally() const {
  PartTally tally;
  for (std::size_t i = 0; i < verdicts.size(); ++i) tally.add(verdicts[i], set.files[i].label);
  return tally;
}

FolderFindings findings_of(const JudgedImage& judged, std::string id) {
  return {.set = {.files = {{.id = std::move(id)}}},
          .scores = {{judged.seen.score}, {static_cast<std::uint8_t>(judged.alarm())}},
          .findings = {judged.finding},
          .verdicts = {judged.verdict}};
}

FolderFindings inspect_folder(const ImageModel& model, ImageSet set,
                              const std::map<std::string, std::vector<ImageScore>>& known, const HeatMapSink& heat_maps,
                              const Context& ctx) {
  // A part that is like the rest of its own batch may share their defect.
  FolderInspection inspection(model, std::move(set), known.empty() || model.is_vouched_for(), ctx);
  parallel_task(ctx, "Inspecting", inspection.files().size(), [&](std::size_t index) {
    const auto found = known.find(inspection.files()[index].id);
    inspection.inspect(index, found == known.end() ? nullptr : &found->second, heat_maps);
  });
  return std::move(inspection).finish();
}

}  // namespace andon
