#include "serve/site.hpp"

#include <fmt/core.h>

#include <charconv>

#include "core/text.hpp"

namespace andon::serve {
namespace {

constexpr int kMostWaiting = 48;
constexpr std::size_t kMostLoadedModels = 16;

Descriptor claim_serving(const monitor::Home& home) try {
  return home.claim_watch("/server");  // which is no asset's name
} catch (const Error& error) {
  if (error.code() != ErrorCode::bad_usage) throw;
  throw Error(ErrorCode::bad_usage, "Another server uses " + home.folder().string(),
              "Stop it, or give another --state");
}

}  // namespace

Site::Site(const std::filesystem::path& state, const RunRequest& base, std::size_t most_upload_bytes,
           const Context& ctx)
    : home_(state),
      claim_(claim_serving(home_)),
      base_(base),
      most_upload_bytes_(most_upload_bytes),
      ctx_{.threads = 1, .cancelled = ctx.cancelled},
      turns_(std::max(2, ctx.thread_count())),
      runs_(home_.folder(), base, ctx.threads) {}

std::size_t version_in_path(const Call& call) {
  if (!call.path.contains("version")) return 0;
  const std::string& text = call.path.at("version");
  unsigned number = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), number).ptr != text.data() + text.size() || number == 0)
    throw HttpError(400, fmt::format("The version '{}' is no number from 1.", shortened(text)), "version");
  return number;
}

std::pair<monitor::Version, std::shared_ptr<const monitor::LineModel>> Site::model(const Call& call) {
  const std::scoped_lock lock(mutex_);
  const monitor::Version version = version_of(home_, call.path.at("name"), version_in_path(call));
  if (!models_.contains(version.sha256)) {
    if (models_.size() == kMostLoadedModels) models_.erase(models_.begin());
    models_.emplace(version.sha256,
                    std::make_shared<const monitor::LineModel>(load_version(home_, version, base_.neural, ctx_)));
  }
  return {version, models_.at(version.sha256)};
}

Reply Site::in_turn(const std::function<Reply(const Context&)>& work) {
  const bool has_room = ++waiting_ <= kMostWaiting;
  if (has_room) turns_.acquire();
  --waiting_;
  if (!has_room) throw HttpError(503, "The queue of requests is full. Try again shortly.");
  const std::unique_ptr<std::counting_semaphore<>, void (*)(std::counting_semaphore<>*)> turn(
      &turns_, [](auto* turns) { turns->release(); });
  return work(ctx_);
}

}  // namespace andon::serve
