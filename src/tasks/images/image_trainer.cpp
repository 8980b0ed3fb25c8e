#include "tasks/images/image_trainer.hpp"

#include <fmt/core.h>

#include <cmath>
#include <utility>

#include "core/text.hpp"
#include "engine/image_plan.hpp"
#include "methods/catalogue.hpp"
#include "numeric/statistics.hpp"
#include "tasks/images/photo_file.hpp"

namespace andon {
namespace {

constexpr double kQuietShare = 0.95;  // of the good images stay below the heat limit
constexpr double kOutlying = 4;       // robust deviations

void set_heat_scale(ImageMember& member, std::span<const ImageScore> held_out) {
  std::vector<double> peaks;
  std::vector<double> medians;
  for (const ImageScore& image_score : held_out) {
    std::vector<double> values(image_score.map.values.begin(), image_score.map.values.end());
    peaks.push_back(std::ranges::max(values));
    medians.push_back(quantile(values, 0.5));
  }
  member.usual_heat = static_cast<float>(quantile(medians, 0.5));
  member.heat_limit = std::max(static_cast<float>(quantile(peaks, kQuietShare)), 1.01F * member.usual_heat + 1e-6F);
}

}  // namespace

ImageTrainer::Store::Store(const GoodImages& good, const Step& features, const NeuralOptions& options,
                           const Context& ctx)
    : step(features),
      extractor(std::make_shared<Extractor>(method_named(features.method), features.params, "", options, ctx)),
      good_(good) {}

PatchGrid ImageTrainer::Store::patches(const ImageFile& file, const Warp& warp) const {
  return spool_.get({file.path, warp}, [&] { return (*extractor)(*reread_photo(file.path), good_.exposure, warp); });
}

PatchGrid ImageTrainer::patches(const Step& features, const ImageFile& file) const {
  return std::ranges::find(stores_, features, &Store::step)->patches(file, {});
}

const ImageTrainer::Store& ImageTrainer::store_for(const Step& features, const Context& ctx) {
  const auto known = std::ranges::find(stores_, features, &Store::step);
  return known != stores_.end() ? *known : stores_.emplace_back(good_, features, options_, ctx);
}

void ImageTrainer::add(const Plan& plan, const Context& ctx) {
  const Store& store = store_for(plan.features, ctx);
  parallel_task(ctx, "Learning the good images", store.images(), [&](std::size_t image) { store.patches({image}); });
  FittedDetector fitted = fit_detector(plan, store, ctx);

  std::vector<float> scores(fitted.held_out.size());
  std::ranges::transform(fitted.held_out, scores.begin(), &ImageScore::score);
  if (!std::ranges::all_of(scores, [](float score) { return std::isfinite(score); })) {
    throw Error(ErrorCode::fit_failed, "It gave good images scores that are not finite", "");
  }
  set_heat_scale(members_.emplace_back(plan, store.extractor, fitted.detector,
                                       Calibration(scores, static_cast<double>(store.images()))),
                 fitted.held_out);
  held_out_.resize(scores.size());
  for (std::size_t probe = 0; probe < scores.size(); ++probe)
    held_out_[probe].push_back(std::move(fitted.held_out[probe]));
}

ImageFit ImageTrainer::finish(double false_alarm_rate) {
  const std::size_t images = good_.files.size();
  ImageFit fit{{.exposure = good_.exposure,
                .usual = good_.usual,
                .members = std::exchange(members_, {}),
                .false_alarm_rate = false_alarm_rate,
                .good_images = images},
               std::exchange(held_out_, {})};
  std::vector<float> means(fit.held_out.size());
  std::ranges::transform(fit.held_out, means.begin(),
                         [&](const auto& image_scores) { return fit.model.mean_score(image_scores); });
  fit.model.calibration = Calibration(means, static_cast<double>(images));
  fit.held_out.resize(images > 1 ? images : 0);
  return fit;
}

std::vector<bool> standing_out(const ImageFit& fit) {
  std::vector<bool> marked(fit.held_out.size());
  for (std::size_t m = 0; m < fit.model.members.size() && marked.size() > kFewShots; ++m) {
    std::vector<double> scores(marked.size());
    std::ranges::transform(fit.held_out, scores.begin(),
                           [&](const auto& image_scores) { return std::log(image_scores[m].score + 1e-9); });
    std::vector<double> sorted = scores;
    const double median = quantile(sorted, 0.5);
    const double limit = median + kOutlying * robust_deviation(scores, median);
    for (std::size_t i = 0; i < marked.size(); ++i) marked[i] = marked[i] || scores[i] > limit;
  }
  if (2 * std::ranges::count(marked, true) >= std::ssize(marked)) marked.assign(marked.size(), false);
  return marked;
}

void warn_of_odd_good_images(const ImageFit& fit, const GoodImages& good, const Context& ctx) {
  const std::vector<bool> marked = standing_out(fit);
  std::vector<std::string> ids;
  for (std::size_t i = 0; i < std::min(marked.size(), good.files.size()); ++i) {
    if (marked[i]) ids.push_back(good.files[i].id);
  }
  if (ids.empty()) return;
  ctx.warn(
      fmt::format("{}: these good images stand out from the others, and so raise the threshold: {}. If one is "
                  "not good, remove it and run again, since faults like it would pass.",
                  good.source.name, quoted_list(ids, 5)));
}

}  // namespace andon
