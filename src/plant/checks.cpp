#include "plant/checks.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "data/layout/roles.hpp"
#include "line/versions.hpp"
#include "tasks/task.hpp"

namespace andon::plant {
namespace {

ModelPtr model_of(const AssetConfig& asset, const std::filesystem::path& state, const NeuralOptions& neural,
                  const Context& ctx) {
  if (!asset.model.empty()) return load_model(asset.model, neural, ctx);
  if (std::error_code ignored; std::filesystem::exists(line::state_store_folder(state) / "line.sqlite", ignored)) {
    const line::StateStore state_store(state);
    if (has_asset(state_store, asset.name))
      return load_version(state_store, version_of(state_store, asset.name), neural, ctx);
  }
  throw no_model_yet();
}

}  // namespace

Error no_model_yet() {
  return {ErrorCode::bad_usage, "It has no model yet", "Give it a `model`, or fit one under its name in the console"};
}

std::string check_model(const AssetConfig& asset, const std::filesystem::path& state, const NeuralOptions& neural,
                        const Context& ctx) {
  const ModelPtr model = model_of(asset, state, neural, ctx);
  if (comes_in_files(model->kind())) return fmt::format("a model of {}s", name_of(model->kind()));
  std::vector<std::string> given(asset.tags.size());
  std::ranges::transform(asset.tags, given.begin(), &Tag::column);
  const data::NameIndex tags(given);
  std::vector<std::string> missing = data::NameIndex::of(model->inputs().columns).names();
  std::erase_if(missing, [&](const std::string& name) { return given.empty() || tags.find(name); });
  if (!missing.empty())
    throw Error(ErrorCode::bad_usage, "Its model needs " + quoted_list(missing), "Add them to its `tags`");
  return "a model of " + counted(model->inputs().columns.size(), "column");
}

std::string check_receiver(const ReceiverConfig& receiver, const Config& config, const std::filesystem::path& state,
                           const NeuralOptions& neural, const Context& ctx) {
  for (const std::string& name : receiver.assets) {
    if (receiver.is_for_cameras && model_of(*config.assets.at(name), state, neural, ctx)->kind() != Kind::image)
      throw Error(ErrorCode::bad_usage,
                  fmt::format("The model of '{}' is not of images, so no part would get a verdict", name),
                  "Name a camera in `assets`");
  }
  return receiver.receiver->check(ctx);
}

}  // namespace andon::plant
