#include "tasks/inspect/detectors.hpp"

#include <fmt/core.h>

#include "core/text.hpp"
#include "engine/image_plan.hpp"
#include "methods/catalogue.hpp"
#include "methods/neural/pretrained.hpp"
#include "tasks/inspect/templates.hpp"

namespace andon::inspection {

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
  try {
    NeuralOptions at_hand = options;
    at_hand.offline = true;
    siglip_ = text_image_encoder(at_hand, ctx);
    name_ = kSiglip.name;
    return;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::unavailable) throw;
  }
  const auto load = [&](const Method& features) {
    patches_.emplace(features, Params{{{"size", kSiglipSide}}}, "", options, ctx);
  };
  name_ = features_at_hand(load, ctx).name;
}

std::vector<float> Likeness::operator()(const Photo& photo, Exposure exposure) const {
  if (siglip_) return look_of(photo, exposure, *siglip_);
  return prototype_of((*patches_)(photo, exposure).patches);
}

std::vector<float> Likeness::operator()(std::string_view text) const {
  return siglip_ ? siglip_->embed(text) : std::vector<float>();
}

std::vector<float> look_of(const Photo& photo, Exposure exposure, const TextImageEncoder& siglip) {
  return siglip.embed(exposed(photo.resized(kSiglipSide, kSiglipSide), exposure));
}

ImageFit fit_usual_plans(GoodImages& good, double false_alarm_rate, const NeuralOptions& options,
                         std::vector<std::string>& left_out, const Context& ctx) {
  ImageTrainer trainer(good, options);
  const auto plan_of = [&](const Method& features, const char* detector) {
    return image_plan(features, usual_size(features, good.usual.width, good.usual.height), method_named(detector),
                      usual_turns(good.files.size(), good.focus.framing.has_value()));
  };
  const Method& features = features_at_hand(
      [&](const Method& tried) { trainer.prepare(plan_of(tried, "patch_neighbours").features, ctx); }, ctx);
  const auto fit = [&] {
    trainer.add(plan_of(features, "patch_neighbours"), ctx);
    if (good.files.size() >= kLeastToReject && good.aligned()) trainer.add(plan_of(features, "composition"), ctx);
    return trainer.finish(false_alarm_rate);
  };
  return fit_without_odd(good, fit, left_out, ctx);
}

ImageModel fit_detectors(GoodImages& good, const BadImages& bad, double false_alarm_rate, const NeuralOptions& options,
                         const Context& ctx) {
  std::vector<std::string> left_out;
  ImageModel model = fit_usual_plans(good, false_alarm_rate, options, left_out, ctx).model;
  warn_of_left_out(good, left_out, ctx);
  score_known_parts(model, good, bad, ctx);
  model.check_rate(ctx);
  return model;
}

std::string reason_for(const Detection& detection, Outcome outcome, double threshold) {
  const std::string score = fmt::format("It scores {:.2f}, against a threshold of {:.2f}.", detection.score, threshold);
  if (outcome == Outcome::normal) return "It is like the good images. " + score;
  const std::string finding = finding_in_words(detection.finding);
  return fmt::format("{}{}. {}",
                     outcome == Outcome::anomalous ? "It differs from the good images" : "The detectors are unsure",
                     finding.empty() ? "" : (outcome == Outcome::anomalous ? ": " : ": perhaps ") + finding, score);
}

}  // namespace andon::inspection
