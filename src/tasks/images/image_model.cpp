#include "tasks/images/image_model.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <cmath>
#include <numeric>

#include "core/text.hpp"
#include "engine/image_plan.hpp"
#include "engine/model_file.hpp"
#include "engine/scores.hpp"
#include "methods/catalogue.hpp"

namespace andon {
namespace {

/// Below this score, a detector of the whole image does not displace one that outlines defects.
constexpr float kTellingScore = 2;

constexpr float kVisibleScore = 1;     // below it, a bad part looked like a good one to begin with
constexpr double kOddestShare = 0.02;  // of the patches; those above their mean make an image's pattern

Pattern pattern_of(const PatchGrid& grid, const Picture& map) {
  const float limit = mean_of_highest(map, kOddestShare);
  std::vector<float> weights(grid.patches.rows());
  for (std::size_t p = 0; p < weights.size(); ++p) {
    const std::size_t x = p % grid.width * map.width / grid.width;
    const std::size_t y = p / grid.width * map.height / grid.height;
    weights[p] = map.values[y * map.width + x] >= limit ? 1 : 0;
  }
  const float mean = std::reduce(weights.begin(), weights.end()) / static_cast<float>(weights.size());
  Pattern pattern(grid.channels());
  for (std::size_t p = 0; p < weights.size(); ++p) {
    for (std::size_t c = 0; c < pattern.size(); ++c) pattern[c] += (weights[p] - mean) * grid.patches(p, c);
  }
  return normalised(std::move(pattern));
}

std::vector<const Extractor*> extractors_of(std::span<const ImageMember> members) {
  std::vector<const Extractor*> extractors;
  for (const ImageMember& member : members) {
    if (std::ranges::count(extractors, member.extractor.get()) == 0) extractors.push_back(member.extractor.get());
  }
  return extractors;
}

const PatchGrid& patches_for(const ImageMember& member, std::span<const ImageMember> members,
                             const PartPatches& patches) {
  const std::vector<const Extractor*> extractors = extractors_of(members);
  return patches[std::ranges::find(extractors, member.extractor.get()) - extractors.begin()];
}

std::vector<PackedPatches> patches_in(const Reader& in, std::span<const ImageMember> members) {
  const std::vector<const Extractor*> extractors = extractors_of(members);
  const std::vector<Reader> saved = in.list("grids");
  Reader::require(saved.size() == extractors.size(), "grids");
  std::vector<PackedPatches> patches;
  patches.reserve(saved.size());
  for (std::size_t e = 0; e < saved.size(); ++e) patches.emplace_back(saved[e], extractors[e]->channels());
  return patches;
}

ImageMember member_in(const Reader& in, std::span<const ImageMember> earlier, const NeuralOptions& options,
                      const Context& ctx) {
  ImageMember member{.plan = validated(parse_plans(in.text("plan")).front(), Kind::image),
                     .calibration = Calibration::load(in.child("calibration")),
                     .usual_heat = static_cast<float>(in.number("usual_heat")),
                     .heat_limit = static_cast<float>(in.number("heat_limit"))};
  Reader::require(std::isfinite(member.heat_limit - member.usual_heat) && member.heat_limit > member.usual_heat,
                  "heat_limit");
  if (in.has("match_limit"))
    member.raw_limits = {static_cast<float>(in.number("match_limit")), static_cast<float>(in.number("differ_limit"))};
  const Step& features = member.plan.features;
  Reader::require(in.count("features_format") <= method_named(features.method).format, "features_format");
  Reader::require(in.count("detector_format") <= method_named(member.plan.detector.method).format, "detector_format");
  const auto same = std::ranges::find(earlier, features, [](const ImageMember& other) { return other.plan.features; });
  member.extractor = same != earlier.end() ? same->extractor
                                           : std::make_shared<Extractor>(method_named(features.method), features.params,
                                                                         in.text("weights"), options, ctx);
  member.detector = load_detector(member.plan, in.child("detector"), member.extractor->channels());
  return member;
}

}  // namespace

PartPatches ImageModel::patches_of(const FocusedPhoto& photo, const Retouch& drawn) const {
  PartPatches patches;
  for (const Extractor* extractor : extractors_of(members))
    patches.push_back(photo.patches(*extractor, exposure, {}, drawn));
  return patches;
}

std::vector<ImageScore> ImageModel::scores_of(const PartPatches& patches, const Context& ctx) const {
  std::vector<ImageScore> image_scores(members.size());
  std::ranges::transform(members, image_scores.begin(), [&](const ImageMember& member) {
    return member.detector->judge(patches_for(member, members, patches), ctx);
  });
  return image_scores;
}

Inspection ImageModel::inspect(const Photo& photo, const Context& ctx, const Retouch& drawn) const {
  const FocusedPhoto focused(focus, photo);
  const PartPatches patches = patches_of(focused, drawn);
  const std::vector<ImageScore> image_scores = scores_of(patches, ctx);
  Inspection inspection = conclude(image_scores, focused);
  const PatchGrid& first = patches[0];
  inspection.pattern = pattern_of(first, image_scores[0].map);
  inspection.trouble = trouble_with(photo);
  if (inspection.trouble.empty() && check && check->shows_other_product(first)) inspection.trouble = kOtherProduct;
  return inspection;
}

std::string_view ImageModel::trouble_with(const Photo& photo) const {
  return check ? check->trouble(measures_of(grey_copy(photo), exposure, focus)) : "";
}

PartLimits ImageModel::limits() const {
  const auto threshold = static_cast<float>(threshold_for(false_alarm_rate));
  return known ? known->limits(false_alarm_rate, good_images) : PartLimits{threshold, threshold};
}

PartVerdict ImageModel::verdict(const Inspection& seen) const {
  return seen.trouble.empty() ? limits()(seen.part()) : PartVerdict::needs_review;
}

double ImageModel::side() const {
  const double framed = focus.framing ? focus.framing->width * focus.framing->height : 1;
  return std::sqrt(framed * static_cast<double>(usual.width * usual.height));
}

double ImageModel::resolution() const {
  double size = 0;
  for (const ImageMember& member : members) size = std::max(size, member.plan.features.params.values.at("size"));
  return size;
}

ImageModel ImageModel::taught(const Photo& photo, const Context& ctx) const {
  ImageModel model = *this;
  const PartPatches patches = patches_of(FocusedPhoto(focus, photo));
  for (ImageMember& member : model.members) {
    if (ImageDetectorPtr wiser = member.detector->taught(patches_for(member, model.members, patches), ctx))
      member.detector = std::move(wiser);
  }
  model.score_bad_again(ctx);
  return model;
}

void ImageModel::score_bad_again(const Context& ctx) {
  if (!known) return;
  std::vector<PartScore>& bad = known->bad;
  parallel_each(ctx, bad_patches.size(), [&](std::size_t i) {
    PartPatches patches(bad_patches[i]->size());
    std::ranges::transform(*bad_patches[i], patches.begin(), &PackedPatches::unpacked);
    bad[i] = conclude(scores_of(patches, ctx)).part();
  });
}

bool ImageModel::has_learnt_bad_part(const ImageModel& before) const {
  if (!known || !before.known) return false;
  const float pass = before.limits().pass;
  for (std::size_t i = 0; i < known->bad.size(); ++i) {
    const float earlier = before.known->bad.at(i).score;
    if (earlier >= kVisibleScore && known->bad[i].score < std::min(pass, earlier / 2)) return true;
  }
  return false;
}

float ImageModel::joint_score(std::span<const ImageScore> image_scores) const {
  float sum = 0;
  float highest = 0;
  for (std::size_t m = 0; m < members.size(); ++m) {
    const float score = members[m].calibration(image_scores[m].score);
    sum += score;
    highest = std::max(highest, score);
  }
  return takes_highest && !std::isnan(sum) ? highest : sum / static_cast<float>(members.size());
}

Inspection ImageModel::conclude(std::span<const ImageScore> image_scores) const {
  std::vector<float> scores(members.size());
  bool matches = true;
  bool differs = false;
  for (std::size_t m = 0; m < scores.size(); ++m) {
    scores[m] = members[m].calibration(image_scores[m].score);
    const bool is_local = detection_of(members[m].plan).local;
    matches &= mismatch_of(image_scores[m], is_local) <= members[m].raw_limits.match;
    // Few good images do not show how a whole part may lie and vary, so only a local mark rejects it then.
    const bool may_reject = std::isinf(members[m].raw_limits.match) || is_local;
    differs |= may_reject && image_scores[m].score >= members[m].raw_limits.differ;
  }
  const auto claim = [&](const ImageMember& member) {
    const float score = scores[&member - members.data()];
    if (detection_of(member.plan).local) return score >= kTellingScore ? 2 * score : kTellingScore + score / 2;
    return score;
  };
  const ImageMember& leader = *std::ranges::max_element(members, {}, claim);
  Picture heat = image_scores[&leader - members.data()].map;
  for (float& value : heat.values) value = (value - leader.usual_heat) / (leader.heat_limit - leader.usual_heat);
  return {.score = calibration(joint_score(image_scores)),
          .cause = detection_of(leader.plan).finding,
          .heat = std::move(heat),
          .members = std::move(scores),
          .matches = matches,
          .differs = differs};
}

Inspection ImageModel::conclude(std::span<const ImageScore> image_scores, const FocusedPhoto& photo) const {
  Inspection inspection = conclude(image_scores);
  inspection.heat = photo.over_whole(std::move(inspection.heat));
  if (!photo.has_odd_size()) return inspection;
  if (limits()(inspection.part()) == PartVerdict::normal) inspection.cause = "odd size";
  inspection.matches = false;
  return inspection;
}

void ImageModel::check_rate(const Context& ctx) const {
  if (known && good_images < kLeastToReject) {
    ctx.warn(fmt::format(
        "With fewer than {} good images, a high score alone rejects nothing: the detectors only rank the parts.",
        kLeastToReject));
  }
  if (good_images <= kFewShots) {
    ctx.warn(
        fmt::format("The threshold is rough: it rests on {} and on moved copies. Trust the order of the scores more "
                    "than the rejects, or give 20 good images or more.",
                    counted(good_images, "good image")));
  } else if (static_cast<double>(good_images) * false_alarm_rate < 1) {
    ctx.warn(fmt::format("{} are too few to confirm a false-alarm rate of {:.3g}%, so the threshold is extrapolated.",
                         counted(good_images, "good image"), 100 * false_alarm_rate));
  }
}

std::string serialise(const ImageModel& model) {
  Writer out = model_archive(Kind::image);
  out.number("black", model.exposure.black);
  out.number("white", model.exposure.white);
  out.count("width", model.usual.width);
  out.count("height", model.usual.height);
  out.count("bits", model.usual.bits);
  for (const ImageMember& member : model.members) {
    Writer saved = out.append("members");
    saved.text("plan", nlohmann::ordered_json(member.plan).dump());
    saved.text("weights", member.extractor->sha256());
    saved.count("features_format", method_named(member.plan.features.method).format);
    saved.count("detector_format", method_named(member.plan.detector.method).format);
    saved.number("usual_heat", member.usual_heat);
    saved.number("heat_limit", member.heat_limit);
    if (std::isfinite(member.raw_limits.match)) {
      saved.number("match_limit", member.raw_limits.match);
      saved.number("differ_limit", member.raw_limits.differ);
    }
    member.calibration.save(saved.child("calibration"));
    Writer detector = saved.child("detector");
    member.detector->save(detector);
  }
  out.count("takes_highest", model.takes_highest ? 1 : 0);
  model.calibration.save(out.child("calibration"));
  out.number("false_alarm_rate", model.false_alarm_rate);
  out.count("good_images", model.good_images);
  model.lessons.save(out);
  model.focus.save(out.child("focus"));
  if (model.check) model.check->save(out.child("check"));
  if (model.known) model.known->save(out.child("known"));
  for (const auto& patches : model.bad_patches) {
    Writer part = out.append("bad_patches");
    for (const PackedPatches& grid : *patches) grid.save(part.append("grids"));
  }
  return sealed(out);
}

ImageModel image_model_in(const Reader& in, const NeuralOptions& options, const Context& ctx) {
  ImageModel model{.exposure = {static_cast<float>(in.number("black")), static_cast<float>(in.number("white"))},
                   .usual = {in.count("width"), in.count("height"), in.count("bits")},
                   .takes_highest = in.has("takes_highest") && in.count("takes_highest", 1) == 1,
                   .calibration = Calibration::load(in.child("calibration")),
                   .false_alarm_rate = in.number("false_alarm_rate"),
                   .good_images = in.count("good_images")};
  const float range = model.exposure.white - model.exposure.black;
  Reader::require(std::isfinite(range) && range > 0, "white");
  require_valid_rate(model.false_alarm_rate);
  for (const Reader& member : in.list("members"))
    model.members.push_back(member_in(member, model.members, options, ctx));
  Reader::require(!model.members.empty(), "members");
  model.lessons = LearntFeedback::load(in, 0, model.members[0].extractor->channels());
  if (in.has("focus")) model.focus = Focus::load(in.child("focus"));
  if (in.has("check")) model.check.emplace(in.child("check"), model.members[0].extractor->channels());
  if (in.has("known")) model.known = KnownParts::load(in.child("known"));
  for (const Reader& part : in.list("bad_patches"))
    model.bad_patches.push_back(std::make_shared<const std::vector<PackedPatches>>(patches_in(part, model.members)));
  Reader::require(model.bad_patches.size() <= (model.known ? model.known->bad.size() : 0), "bad_patches");
  return model;
}

}  // namespace andon
