#include "dmaic/image_plans.hpp"

#include <algorithm>
#include <cmath>

#include "methods/catalogue.hpp"
#include "pipeline/images/image_plan.hpp"

namespace andon {
namespace {

constexpr double kEnlargement = 1.4;  // of small images, whose defects would else be smaller than a patch
constexpr double kLeastSize = 224;
constexpr std::size_t kViews = 32;  // fewer good images are turned, to make about this many
constexpr std::size_t kMostTurns = 8;
constexpr std::size_t kLeastForTables = 20;
constexpr double kFirstPlanShare = 0.9;  // of the budget

/// Falling: with tiles where the images have the pixels for them, then the usual size, then cheaper ones.
std::vector<double> sizes_for(const Method& features, const ImageProfile& images) {
  const double native = std::sqrt(static_cast<double>(images.width * images.height));
  const double preset = std::ranges::find(features.params, size_param(0).name, &ParamSpec::name)->preset;
  const double usual = std::round(std::clamp(kEnlargement * native, kLeastSize, preset));
  std::vector<double> sizes;
  for (const double tiled : {1600, 1220, 830}) {
    if (tiled <= 1.1 * native) sizes.push_back(tiled);
  }
  sizes.insert(sizes.end(), {usual, std::round(0.75 * usual), std::round(0.5 * usual)});
  return sizes;
}

Plan compose(const Method& features, double size, const Method& detector, const Profile& profile) {
  Plan plan{.features = {std::string(features.name), {{{"size", size}}}}, .detector = {std::string(detector.name)}};
  if (std::ranges::count(detector.params, kTurns.name, &ParamSpec::name) > 0) {
    plan.detector.params.values["turns"] =
        static_cast<double>(std::clamp<std::size_t>(kViews / std::max<std::size_t>(profile.rows, 1), 1, kMostTurns));
  }
  return validated(std::move(plan), Kind::image);
}

/// One size serves all of its detectors, so that they can share the features. It suits the SOP's favourite.
double affordable_size(const Method& features, std::span<const Method* const> detectors, const Brief& brief) {
  const Method& favourite = **std::ranges::max_element(detectors, {}, [&](const Method* detector) {
    return support(compose(features, kLeastSize, *detector, brief.profile), brief.sop);
  });
  const std::vector<double> sizes = sizes_for(features, brief.profile.images);
  return *std::find_if(sizes.begin(), sizes.end() - 1, [&](double size) {
    return estimated_seconds(compose(features, size, favourite, brief.profile), brief.fitting, brief.scored_rows) <=
           kFirstPlanShare * brief.budget_seconds;
  });
}

std::vector<const Method*> detectors_for(const Profile& profile) {
  std::vector<const Method*> detectors;
  for (const Method& method : image_methods()) {
    if (method.role == Role::detector) detectors.push_back(&method);
  }
  if (profile.rows >= kLeastForTables)
    detectors.insert(detectors.end(), {&method_named("knn"), &method_named("mahalanobis")});
  return detectors;
}

}  // namespace

std::vector<const Method*> usable_image_methods(const Profile& profile) {
  std::vector<const Method*> usable = detectors_for(profile);
  for (const Method& method : image_methods()) {
    if (method.role == Role::features) usable.push_back(&method);
  }
  return usable;
}

Plan image_plan_of(const Method& detector, const Method& features, const Brief& brief) {
  return compose(features, affordable_size(features, detectors_for(brief.profile), brief), detector, brief.profile);
}

std::vector<Plan> every_image_plan(const Brief& brief) {
  std::vector<Plan> plans;
  for (const Method& features : image_methods()) {
    if (features.role != Role::features || std::ranges::count(brief.unusable, features.name) > 0) continue;
    for (const Method* detector : detectors_for(brief.profile))
      plans.push_back(image_plan_of(*detector, features, brief));
  }
  return plans;
}

Plan image_plan_around(const Method& detector, const Profile& profile) {
  const Method& features = method_named(detection_of({.detector = {std::string(detector.name)}}).partner);
  const std::vector<double> sizes = sizes_for(features, profile.images);
  return compose(features, sizes[sizes.size() - 3], detector, profile);
}

}  // namespace andon
