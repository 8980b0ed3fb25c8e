// The drop folder of a camera or a vibration logger. It is listed again and again, since network shares tell of no
// changes.
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <set>
#include <thread>

#include "core/file.hpp"
#include "core/hash.hpp"
#include "data/image_set.hpp"
#include "data/limits.hpp"
#include "line/feed.hpp"
#include "line/state_store.hpp"

namespace andon::line {
namespace {

constexpr double kQuietSeconds = 0.5;     // in which a file has not changed, before it is taken as whole
constexpr double kOtherQuietSeconds = 5;  // for a file with another name, which its writer may yet rename
constexpr double kListingSeconds = 0.04;
constexpr double kListingShare = 0.1;      // of the time
constexpr std::size_t kMostFollowed = 16;  // new files whose content is looked at, in one listing

/// Says whether a PNG, JPEG or BMP file shows that it has been written to its end.
bool is_whole(std::string_view bytes) {
  using namespace std::string_view_literals;
  constexpr std::size_t kLeastBytes = 32;
  if (bytes.size() < kLeastBytes) return false;
  if (bytes.starts_with("\x89PNG")) return bytes.ends_with("IEND\xAE\x42\x60\x82");
  if (bytes.starts_with("\xFF\xD8")) return bytes.ends_with("\xFF\xD9");
  std::size_t stated = 0;
  for (std::size_t i = 5; i >= 2; --i) stated = stated << 8U | static_cast<unsigned char>(bytes[i]);
  // A share may give a file its full size before its content.
  return bytes.starts_with("BM") && stated == bytes.size() && !bytes.ends_with("\0\0\0\0\0\0\0\0"sv);
}

std::string content_of(const std::filesystem::path& path) try {
  return read_file(path, data::kMaxImageBytes, ErrorCode::bad_data);
} catch (const Error&) {
  return "";
}  // its reader will say why

class FolderFeed final : public Feed {
 public:
  FolderFeed(std::string path, bool follows, std::function<ImageSet()> list)
      : path_(std::move(path)), follows_(follows), list_(std::move(list)) {
    if (std::error_code ignored; !std::filesystem::is_directory(path_, ignored))
      throw Error(ErrorCode::bad_usage,
                  fmt::format("The model takes a file for each item, and '{}' is no folder", path_),
                  "Name the folder into which the images or recordings are dropped");
  }

  Progress poll(double seconds, const Take& take) override {
    std::unique_lock lock(mutex_);
    if (!std::exchange(has_listed_, true)) {
      list();
      began_at_ = now();
      if (follows_) lister_ = std::jthread([this](const std::stop_token& stop) { keep_listing(stop); });
    }
    if (follows_)
      news_.wait_for(lock, std::chrono::duration<double>(seconds), [&] { return !ready_.empty() || failure_; });
    if (failure_) std::rethrow_exception(failure_);
    if (ready_.empty()) return follows_ ? Progress::caught_up : Progress::ended;
    const Arrival next = ready_.front();
    lock.unlock();

    const std::optional<Arrival> current = follows_ ? arrival_of(next.file) : std::nullopt;
    const bool has_changed = current && current->key != next.key;
    const bool is_lost = next.is_lost || (has_changed && next.is_replaced());
    // A file that has only been touched or has grown comes again, under its new key.
    if (is_lost || !has_changed)
      take({.topic = next.file.id,
            .text = is_lost ? std::string_view() : next.file.path.native(),
            .arrival = next.seen_at,
            .is_backlog = next.seen_at <= began_at_});
    lock.lock();
    taken_.insert(next.key);
    ready_.pop_front();
    return Progress::more;
  }

  void save(Writer& out) const override {
    const std::scoped_lock lock(mutex_);
    out.array("taken", std::vector(taken_.begin(), taken_.end()));
  }
  void load(const Reader& in) override {
    if (in.has("taken")) std::ranges::copy(in.array<std::uint64_t>("taken"), std::inserter(taken_, taken_.end()));
  }

 private:
  struct Arrival {
    ImageFile file;
    std::uint64_t key = 0;  // of its name, size and date
    std::pair<time_t, long> written;
    ino_t inode = 0;
    double seen_at = now();
    bool is_image = true;  // by its name
    /// These two are of what had been written when it was seen, without any zeros at the end. They may be empty.
    std::size_t bytes = 0;
    std::string digest;
    bool is_whole = false;
    bool is_lost = false;

    void look() {
      const std::string content = content_of(file.path);
      bytes = content.find_last_not_of('\0') + 1;
      digest = digest_of(content);
      is_whole = line::is_whole(content);
    }
    /// A writer that is still at work leaves what it has written as it is, but for a header that it fills in last.
    std::string digest_of(std::string_view content) const {
      return sha256(content.substr(std::min(content.size(), bytes / 8), bytes - bytes / 8));
    }
    bool is_replaced() const { return digest.empty() || digest_of(content_of(file.path)) != digest; }
  };

  static std::optional<Arrival> arrival_of(ImageFile file) {
    struct stat status = {};
    if (::stat(file.path.c_str(), &status) != 0) return {};
    const std::pair written(status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
    const std::string digest =
        sha256(fmt::format("{} {} {} {}", file.id, status.st_size, written.first, written.second));
    return Arrival{std::move(file), std::stoull(digest.substr(0, 16), nullptr, 16), written, status.st_ino};
  }

  /// Gives the images, and any other files that may hold parts.
  std::vector<Arrival> arrivals() const try {
    ImageSet set = list_();
    const std::size_t images = set.files.size();
    for (const std::string& id : set.unread_files) set.files.push_back({std::filesystem::path(path_) / id, id});
    std::vector<Arrival> found;
    for (std::size_t i = 0; i < set.files.size(); ++i) {
      if (std::optional<Arrival> arrival = arrival_of(std::move(set.files[i])))
        found.emplace_back(std::move(*arrival)).is_image = i < images;
    }
    return found;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::bad_data) throw;
    return {};  // none yet, or the share is away
  }

  void list() {
    const double start = now();
    std::set<std::uint64_t> present;
    std::map<std::string, Arrival> earlier = std::exchange(waiting_, {});
    const std::ptrdiff_t queued = std::ssize(ready_);
    std::set<std::uint64_t> ready;
    for (const Arrival& arrival : ready_) ready.insert(arrival.key);
    std::size_t followed = 0;
    std::set<ino_t> inodes;
    for (Arrival& arrival : arrivals()) {
      present.insert(arrival.key);
      inodes.insert(arrival.inode);
      const std::string id = arrival.file.id;
      auto before = earlier.extract(id);
      if (taken_.contains(arrival.key) || ready.contains(arrival.key)) continue;
      if (before && before.mapped().key == arrival.key) {
        arrival = std::move(before.mapped());
      } else if (follows_ && arrival.is_image) {
        if (before && !before.mapped().digest.empty() && before.mapped().is_replaced())
          ready_.emplace_back(std::move(before.mapped())).is_lost = true;
        if (++followed <= kMostFollowed) arrival.look();
      }
      const double quiet = start - arrival.seen_at;
      if (!follows_ || quiet >= (arrival.is_image ? kQuietSeconds : kOtherQuietSeconds) ||
          (arrival.is_whole && quiet > 0)) {
        ready_.push_back(std::move(arrival));
      } else {
        waiting_.emplace(id, std::move(arrival));
      }
    }
    // An image that has gone without being renamed was never checked.
    for (auto& [id, gone] : earlier) {
      if (gone.is_image && !inodes.contains(gone.inode)) ready_.emplace_back(std::move(gone)).is_lost = true;
    }
    std::ranges::stable_sort(ready_.begin() + queued, ready_.end(), {}, &Arrival::written);
    if (!present.empty()) std::erase_if(taken_, [&](std::uint64_t key) { return !present.contains(key); });
  }

  /// It has a thread of its own, so that it sees the frames that come and go while one is being scored.
  void keep_listing(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    try {
      for (double rest = kListingSeconds; !stop.stop_requested();) {
        news_.wait_for(lock, stop, std::chrono::duration<double>(rest), [] { return false; });
        const double start = now();
        list();
        rest = std::max(kListingSeconds, (now() - start) / kListingShare);
        news_.notify_all();
      }
    } catch (...) {
      failure_ = std::current_exception();
    }
  }

  std::string path_;
  bool follows_;
  std::function<ImageSet()> list_;
  std::map<std::string, Arrival> waiting_;  // by id: seen, and not yet known to be whole
  std::set<std::uint64_t> taken_;
  std::deque<Arrival> ready_;
  bool has_listed_ = false;
  double began_at_ = 0;  // when the first listing ended
  std::exception_ptr failure_;
  mutable std::mutex mutex_;
  std::condition_variable_any news_;
  std::jthread lister_;
};

}  // namespace

std::unique_ptr<Feed> folder_feed(const std::string& path, bool follows, std::function<ImageSet()> list) {
  return std::make_unique<FolderFeed>(path, follows, std::move(list));
}

}  // namespace andon::line
