#include "agents/image_plans.hpp"

#include <algorithm>
#include <cmath>

#include "engine/image_plan.hpp"
#include "methods/catalogue.hpp"

namespace andon {
namespace {

constexpr std::size_t kLeastForTables = 20;
constexpr double kFirstPlanShare = 0.9;  // of the budget

/// Falling: with tiles where the images have the pixels for them, then the usual size, then cheaper ones.
std::vector<double> sizes_for(const Method& features, const ImageProfile& images) {
  const double native = std::sqrt(static_cast<double>(images.width * images.height));
  const double usual = usual_size(features, images.width, images.height);
  std::vector<double> sizes;
  for (const double tiled : {1600, 1220, 830}) {
    if (tiled <= 1.1 * native) sizes.push_back(tiled);
  }
  sizes.insert(sizes.end(), {usual, std::round(0.75 * usual), std::round(0.5 * usual)});
  return sizes;
}

/// One size serves all of its detectors, so that they can share the features. It suits the SOP's favourite.
double affordable_size(const Method& features, std::span<const Method* const> detectors, const Brief& brief) {
  const std::vector<double> sizes = sizes_for(features, brief.profile.images);
  const Method& favourite = **std::ranges::max_element(detectors, {}, [&](const Method* detector) {
    return support(image_plan(features, sizes.back(), *detector, brief.profile.rows), brief.sop);
  });
  return *std::find_if(sizes.begin(), sizes.end() - 1, [&](double size) {
    return estimated_seconds(image_plan(features, size, favourite, brief.profile.rows), brief.fitting,
                             brief.scored_rows) <= kFirstPlanShare * brief.budget_seconds;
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
  return image_plan(features, affordable_size(features, detectors_for(brief.profile), brief), detector,
                    brief.profile.rows);
}

std::vector<Plan> every_image_plan(const Brief& brief) {
  const std::vector<const Method*> detectors = detectors_for(brief.profile);
  std::vector<Plan> plans;
  for (const Method& features : image_methods()) {
    if (features.role != Role::features || std::ranges::count(brief.unusable, features.name) > 0) continue;
    const double size = affordable_size(features, detectors, brief);
    for (const Method* detector : detectors) plans.push_back(image_plan(features, size, *detector, brief.profile.rows));
  }
  return plans;
}

Plan image_plan_around(const Method& detector, const Profile& profile) {
  const Method& features = method_named(detection_of({.detector = {std::string(detector.name)}}).partner);
  return image_plan(features, usual_size(features, profile.images.width, profile.images.height), detector,
                    profile.rows);
}

}  // namespace andon
