#include "engine/image_plan.hpp"

#include <cmath>

#include "engine/pooled_detector.hpp"
#include "methods/catalogue.hpp"
#include "methods/image/extractor.hpp"

namespace andon {
namespace {

constexpr double kEnlargement = 1.4;  // of small images, whose defects would else be smaller than a patch
constexpr double kLeastSize = 224;
constexpr std::size_t kViews = 32;  // fewer good images are turned, to make about this many
constexpr std::size_t kMostTurns = 8;

}  // namespace

bool is_image_plan(const Plan& plan) { return method_named(plan.features.method).image_only(); }

const ImageDetection& detection_of(const Plan& plan) {
  static constexpr ImageDetection kPooled{.finding = "overall appearance", .local = false, .partner = "dinov2_small"};
  const ImageDetection* own = method_named(plan.detector.method).image_detection;
  return own != nullptr ? *own : kPooled;
}

double usual_size(const Method& features, std::size_t width, std::size_t height) {
  double most = std::ranges::find(features.params, size_param(0).name, &ParamSpec::name)->preset;
  for (const auto& [name, value] : features.image_features->drafted) most = name == size_param(0).name ? value : most;
  return std::round(std::clamp(kEnlargement * std::sqrt(static_cast<double>(width * height)), kLeastSize, most));
}

std::size_t usual_turns(std::size_t good_images, bool framed) {
  return framed ? 1 : std::clamp<std::size_t>(kViews / std::max<std::size_t>(good_images, 1), 1, kMostTurns);
}

Plan image_plan(const Method& features, double size, const Method& detector, std::size_t turns) {
  Plan plan{.features = {std::string(features.name), {{{"size", size}}}}, .detector = {std::string(detector.name)}};
  for (const auto& [name, value] : features.image_features->drafted) plan.features.params.values.emplace(name, value);
  if (std::ranges::count(detector.params, kTurns.name, &ParamSpec::name) > 0) {
    plan.detector.params.values["turns"] = static_cast<double>(turns);
  }
  return validated(std::move(plan), Kind::image);
}

double feature_seconds(const Step& features, double images) {
  return 1e-9 * images * extraction_nanoseconds(*method_named(features.method).image_features, features.params);
}

double image_plan_seconds(const Plan& plan, double good_images, double scored_images) {
  GridShape shape = grid_shape(*method_named(plan.features.method).image_features, plan.features.params);
  shape.images = good_images;
  const Params& params = plan.detector.params;
  const double features = feature_seconds(plan.features, good_images * params[kTurns] + scored_images);
  if (const auto cost_of = detection_of(plan).cost) {
    const Cost cost = cost_of(shape, params);
    return features + 1e-9 * (cost.fit + cost.per_row * scored_images);
  }
  return features + estimated_seconds({.prepare = plan.prepare, .detector = plan.detector},
                                      {good_images, shape.channels}, scored_images);
}

FittedDetector fit_detector(const Plan& plan, const GoodPatches& good, const Context& ctx) {
  const auto fit = detection_of(plan).fit;
  return fit != nullptr ? fit(good, plan.detector.params, ctx) : fit_pooled(plan, good, ctx);
}

ImageDetectorPtr load_detector(const Plan& plan, const Reader& in, std::size_t channels) {
  const auto load = detection_of(plan).load;
  return load != nullptr ? load(in, plan.detector.params, channels) : load_pooled(plan, in, channels);
}

}  // namespace andon
