#include "serve/server_state.hpp"

#include <fmt/core.h>

#include <charconv>

#include "core/text.hpp"

namespace andon::serve {
namespace {

constexpr int kMostWaiting = 48;
constexpr std::size_t kMostLoadedModels = 16;

Descriptor claim_serving(const line::StateStore& state_store) try {
  return state_store.claim_watch("/server");  // which is no asset's name
} catch (const Error& error) {
  if (error.code() != ErrorCode::bad_usage) throw;
  throw Error(ErrorCode::bad_usage, "Another server uses " + state_store.folder().string(),
              "Stop it, or give another --state");
}

}  // namespace

ServerState::ServerState(const std::filesystem::path& state, const api::Request& base, std::size_t most_upload_bytes,
                         const Context& ctx)
    : state_store_(state),
      claim_(claim_serving(state_store_)),
      base_(base),
      most_upload_bytes_(most_upload_bytes),
      ctx_{.threads = 1, .cancelled = ctx.cancelled},
      turns_(std::max(2, ctx.thread_count())),
      runs_(state_store_.folder(), base, ctx.threads) {}

std::size_t number_in_path(const Call& call, const std::string& name) {
  if (!call.path.contains(name)) return 0;
  const std::string& text = call.path.at(name);
  unsigned number = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), number).ptr != text.data() + text.size() || number == 0)
    throw HttpError(400, fmt::format("The {} '{}' is no number from 1.", name, shortened(text)), name);
  return number;
}

std::pair<line::Version, ModelPtr> ServerState::model(const Call& call) {
  const std::scoped_lock lock(mutex_);
  const line::Version version = version_of(state_store_, call.path.at("name"), number_in_path(call, "version"));
  if (!models_.contains(version.sha256)) {
    if (models_.size() == kMostLoadedModels) models_.erase(models_.begin());
    models_.emplace(version.sha256, load_model(state_store_.model_file(version.sha256), base_.run.neural, ctx_));
  }
  return {version, models_.at(version.sha256)};
}

Reply ServerState::in_turn(const std::function<Reply(const Context&)>& work) {
  const bool has_room = ++waiting_ <= kMostWaiting;
  if (has_room) turns_.acquire();
  --waiting_;
  if (!has_room) throw HttpError(503, "The queue of requests is full. Try again shortly.");
  const std::unique_ptr<std::counting_semaphore<>, void (*)(std::counting_semaphore<>*)> turn(
      &turns_, [](auto* turns) { turns->release(); });
  return work(ctx_);
}

}  // namespace andon::serve
