// A camera's drop folder. It is listed again and again, since network shares tell of no changes.
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <deque>
#include <set>

#include "core/hash.hpp"
#include "data/image_set.hpp"
#include "line/feed.hpp"
#include "line/state_store.hpp"

namespace andon::line {
namespace {

constexpr double kQuietSeconds = 0.5;  // in which a file has not changed, before it is taken as whole
constexpr double kListingShare = 0.1;  // of the time

class FolderFeed final : public Feed {
 public:
  FolderFeed(std::string path, bool follows, const Context& ctx) : path_(std::move(path)), follows_(follows) {
    if (std::error_code ignored; !std::filesystem::is_directory(path_, ignored))
      throw Error(ErrorCode::bad_usage, fmt::format("The model is of images, and '{}' is no folder", path_),
                  "Name the camera's drop folder");
    quiet_.cancelled = ctx.cancelled;
  }

  Progress poll(double seconds, const Take& take) override {
    if (ready_.empty() && (follows_ ? now() >= next_listing_ : next_listing_ == 0)) list();
    if (ready_.empty()) {
      if (follows_) pause(seconds);
      return follows_ ? Progress::caught_up : Progress::ended;
    }
    const Arrival& next = ready_.front();
    take({next.file.id, next.file.path.native(), now()});
    taken_.insert(next.key);
    ready_.pop_front();
    return Progress::more;
  }

  void save(Writer& out) const override { out.array("taken", std::vector(taken_.begin(), taken_.end())); }
  void load(const Reader& in) override {
    if (in.has("taken")) std::ranges::copy(in.array<std::uint64_t>("taken"), std::inserter(taken_, taken_.end()));
  }

 private:
  struct Arrival {
    ImageFile file;
    std::uint64_t key = 0;  // of its name, size and date
    std::pair<time_t, long> written;
  };

  std::vector<ImageFile> files() const try { return list_images(path_, quiet_).files; } catch (const Error& error) {
    if (error.code() != ErrorCode::bad_data) throw;
    return {};  // none yet, or the share is away
  }

  void list() {
    const double start = now();
    std::set<std::uint64_t> present;
    for (ImageFile& file : files()) {
      struct stat status = {};
      if (::stat(file.path.c_str(), &status) != 0) continue;
      const std::pair written(status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
      const std::string digest =
          sha256(fmt::format("{} {} {} {}", file.id, status.st_size, written.first, written.second));
      const std::uint64_t key = std::stoull(digest.substr(0, 16), nullptr, 16);
      present.insert(key);
      if (!taken_.contains(key) && (!follows_ || present_.contains(key)))
        ready_.push_back({std::move(file), key, written});
    }
    std::ranges::stable_sort(ready_, {}, &Arrival::written);
    if (!present.empty()) std::erase_if(taken_, [&](std::uint64_t key) { return !present.contains(key); });
    present_ = std::move(present);
    next_listing_ = now() + std::max(kQuietSeconds, (now() - start) / kListingShare);
  }

  std::string path_;
  bool follows_;
  Context quiet_;
  std::set<std::uint64_t> present_;  // at the last listing
  std::set<std::uint64_t> taken_;
  std::deque<Arrival> ready_;
  double next_listing_ = 0;
};

}  // namespace

std::unique_ptr<Feed> folder_feed(const std::string& path, bool follows, const Context& ctx) {
  return std::make_unique<FolderFeed>(path, follows, ctx);
}

}  // namespace andon::line
