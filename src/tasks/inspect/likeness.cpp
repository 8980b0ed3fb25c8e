#include "tasks/inspect/likeness.hpp"

#include <fmt/core.h>

#include "engine/image_plan.hpp"
#include "methods/catalogue.hpp"
#include "methods/neural/pretrained.hpp"
#include "tasks/inspect/templates.hpp"

namespace andon::inspection {
namespace {

constexpr double kClipThreshold = 0.8;
constexpr double kPatchThreshold = 0.9;

}  // namespace

const Method& features_at_hand(const std::function<void(const Method&)>& load, const Context& ctx) try {
  load(method_named("dinov2_small"));
  return method_named("dinov2_small");
} catch (const Error& error) {
  if (error.code() != ErrorCode::unavailable) throw;
  ctx.warn(
      fmt::format("Andon uses filter_bank instead of dinov2_small. It needs no weights, but misses many more "
                  "defects. {}",
                  error.what()));
  load(method_named("filter_bank"));
  return method_named("filter_bank");
}

Likeness::Likeness(const NeuralOptions& options, const Context& ctx) {
  if (const std::optional<Weights> weights = weights_at_hand(kClip, options, ctx)) {
    name_ = kClip.name;
    clip_ = neural_module().clip(*weights, options);
    return;
  }
  const auto load = [&](const Method& features) {
    const Plan plan = image_plan(features, kClipSide, method_named("composition"), 1);
    patches_.emplace(features, plan.features.params, "", options, ctx);
  };
  name_ = features_at_hand(load, ctx).name;
}

std::vector<float> Likeness::operator()(const Photo& photo, Exposure exposure) const {
  // CLIP gets the whole image and not its usual central square, since a defect may lie at the edge.
  if (clip_) return clip_->embed(exposed(photo.resized(kClipSide, kClipSide), exposure));
  return prototype_of((*patches_)(photo, exposure).patches);
}

double Likeness::threshold() const { return clip_ ? kClipThreshold : kPatchThreshold; }

}  // namespace andon::inspection
