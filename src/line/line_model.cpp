#include "line/line_model.hpp"

#include <fmt/core.h>

#include "core/hash.hpp"
#include "tasks/task.hpp"

namespace andon::line {

std::unique_ptr<LiveScorer> LineModel::live_scorer(const LiveScorerOptions& options, EventLog& event_log,
                                                   const Context& ctx) const {
  return verdict_scorer(model_, options, event_log, ctx);
}

const DetectorModel& LineModel::retrainable(const std::string& asset) const {
  throw Error(ErrorCode::bad_usage, fmt::format("The model of '{}' learns only from a new run", asset),
              "Fit one with `andon run`, and give it to the watch");
}

std::unique_ptr<LineModel> line_model(ModelPtr model) {
  for (const auto make : {line_detector, line_images, line_curves}) {
    if (std::unique_ptr<LineModel> own = make(model)) return own;
  }
  return std::make_unique<LineModel>(std::move(model), LineModel::Abilities());
}

Version adopt(const StateStore& state_store, const std::string& asset, std::string_view bytes,
              const std::string& origin, const NeuralOptions& options, const Context& ctx) {
  require_asset_name(asset);
  const Descriptor claim = state_store.claim_versions(asset);
  const bool is_first = !has_asset(state_store, asset);
  if (!is_first) limit_old_dismissals(state_store, asset, options, ctx);
  const std::string hash = sha256(bytes);
  for (const Version& version : is_first ? std::vector<Version>() : versions_of(state_store, asset)) {
    if (version.sha256 == hash || version.fit == hash) return version;
  }
  const auto model = line_model(parse_model(bytes, "The model", options, ctx));
  if (is_first)
    return add_version(state_store, asset, bytes, {.origin = origin, .promoted = true, .reason = "It is the first."});
  const auto before = line_model(load_version(state_store, version_of(state_store, asset), options, ctx));
  if (!before->abilities.learns) {
    const char* reason = "Andon keeps no rows of this asset on which to compare it with the version before.";
    return add_version(state_store, asset, bytes, {.origin = origin, .promoted = true, .reason = reason});
  }
  if (!model->abilities.learns) {
    const char* reason = "It is of another task than the version in use.";
    return add_version(state_store, asset, bytes, {.origin = origin, .reason = reason});
  }
  const Asset stored{state_store, asset, ctx};
  const CarriedOver carried = model->carry_over(stored, *before->model());
  const PromotionTest old = before->test(stored, nullptr);
  Version version = decided({.fit = hash, .origin = origin}, old, model->test(stored, nullptr));
  if (const std::string id = version.promoted ? model->missed_case(stored) : ""; !id.empty()) {
    version.promoted = false;
    version.reason = fmt::format("It would not raise case {}, which is not over and was not dismissed.", id);
  }
  version.reason += carried.in_words();
  if (version.promoted && carried.lost > 0) ctx.warn(version.reason);
  if (carried.kept == 0) return add_version(state_store, asset, bytes, version);
  return add_version(state_store, asset, model->model()->save(), version);
}

}  // namespace andon::line
