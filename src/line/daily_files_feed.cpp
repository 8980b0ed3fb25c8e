// A folder in which a logger starts a new file every day, or every hour or month.
#include <fmt/core.h>

#include <algorithm>
#include <fstream>

#include "core/text.hpp"
#include "data/dated_files.hpp"
#include "data/image_set.hpp"
#include "line/feed.hpp"
#include "line/passed_files.hpp"
#include "line/state_store.hpp"

namespace andon::line {
namespace {

constexpr double kDailyListingSeconds = 1;

/// Until the next file has a row, the logger may still be writing to the last.
bool has_a_row(const std::filesystem::path& file) {
  std::string start(std::size_t{1} << 16U, '\0');
  std::ifstream in(file, std::ios::binary);
  in.read(start.data(), std::ssize(start));
  return !in.eof() || std::ranges::count(start, '\n') > 1 || std::ranges::count(start, '\r') > 1;
}

class DailyFilesFeed final : public Feed {
 public:
  DailyFilesFeed(std::string folder, std::string encoding, bool follows, bool resumed, const Context& ctx)
      : folder_(std::move(folder)), encoding_(std::move(encoding)), follows_(follows), resumed_(resumed), ctx_(ctx) {
    list();
    if (!later_.empty() || table_files(folder_).empty()) return;
    throw Error(ErrorCode::bad_usage,
                fmt::format("'{}' is a folder, and none of its plain tables is named by a date", folder_),
                "Name a file, or a folder of files such as pump_2024-03-04.csv");
  }

  Progress poll(double seconds, const Take& take) override {
    if (follows_ && now() - listed_at_ >= kDailyListingSeconds) list();
    if (earlier_) passed_.check(*std::exchange(earlier_, {}), follows_, take);
    if (!file_ && later_.empty()) {
      pause(seconds);
      return follows_ ? Progress::caught_up : Progress::ended;
    }
    if (!file_) {
      name_ = later_.front().filename();
      later_.erase(later_.begin());
      file_ = open(true);
      is_ending_ = false;
    }
    const bool has_next = later_.size() > 1 || (later_.size() == 1 && has_a_row(later_[0]));
    if (!is_ending_ && (has_next || !follows_)) end_file(has_next);
    const Progress progress = file_->poll(seconds, [&](Message message) {
      message.lacks_old_end |= std::exchange(lacks_old_end_, false);
      take(message);
    });
    if (progress != Progress::ended || (!has_next && !follows_)) return progress;
    passed_.add(folder_ + '/' + name_, file_->bytes_read());
    file_.reset();
    return Progress::more;
  }

  void save(Writer& out) const override {
    out.text("daily_file", name_);
    passed_.save(out.child("daily_passed"));
    if (!file_) return;
    Writer place = out.child("daily_place");
    file_->save(place);
  }

  void load(const Reader& in) override {
    if (!in.has("daily_file")) return;
    name_ = in.text("daily_file");
    passed_.load(in.child("daily_passed"));
    std::error_code ignored;
    lacks_old_end_ = in.has("daily_place") && !std::filesystem::exists(folder_ + '/' + name_, ignored);
    if (in.has("daily_place") && !lacks_old_end_) {
      file_ = open(true);
      file_->load(in.child("daily_place"));
    }
    list();
  }

 private:
  std::unique_ptr<Feed> open(bool follows, bool resumed = false) const {
    return line_feed(folder_ + '/' + name_, encoding_, follows, resumed, quiet_);
  }

  /// Goes on from the same place with a feed that stops at the file's end.
  void end_file(bool has_next) {
    is_ending_ = true;
    Writer place;
    file_->save(place);
    if (std::error_code ignored; !std::filesystem::exists(folder_ + '/' + name_, ignored)) {
      lacks_old_end_ = true;
      file_ = std::make_unique<Ended>();
      return;
    }
    file_ = open(false, resumed_ && !has_next);
    file_->load(Reader(place.serialise()));
  }

  void list() {
    listed_at_ = now();
    auto groups = dated_files(folder_);
    std::erase_if(groups,
                  [](const auto& group) { return group.first.ends_with(".gz") || group.first.ends_with(".xlsx"); });
    if (pattern_.empty() && groups.size() > 1) {
      throw Error(ErrorCode::bad_usage,
                  fmt::format("'{}' holds both '{}' and '{}'", folder_, shortened(groups.begin()->first),
                              shortened(groups.rbegin()->first)),
                  "Give each machine's files a folder of their own");
    }
    if (pattern_.empty() && !groups.empty()) pattern_ = groups.begin()->first;
    if (groups.size() > groups.count(pattern_) && !std::exchange(has_warned_, true))
      ctx_.warn(fmt::format("The watch reads only the files named like '{}'.", shortened(pattern_)));
    later_ = std::move(groups[pattern_]);
    if (later_.empty()) return;  // it may be a share that is away
    earlier_.emplace();
    std::erase_if(later_, [&](const std::filesystem::path& file) {
      const std::string name = file.filename();
      if (name < name_ || (name == name_ && !file_)) earlier_->push_back(file);
      return name <= name_;
    });
  }

  struct Ended final : Feed {
    Progress poll(double /*seconds*/, const Take& /*take*/) override { return Progress::ended; }
  };

  std::string folder_;
  std::string encoding_;
  bool follows_;
  bool resumed_;
  const Context& ctx_;
  Context quiet_;  // a file that has nothing new is no news here
  std::string pattern_;
  std::string name_;  // of the file that is being read, or else of the last that was
  std::unique_ptr<Feed> file_;
  bool is_ending_ = false;
  bool lacks_old_end_ = false;
  bool has_warned_ = false;
  std::vector<std::filesystem::path> later_;
  std::optional<std::vector<std::filesystem::path>> earlier_;  // of a listing that has not been checked
  PassedFiles passed_;
  double listed_at_ = 0;
};

}  // namespace

std::unique_ptr<Feed> daily_files_feed(const std::string& folder, const std::string& encoding, bool follows,
                                       bool resumed, const Context& ctx) {
  return std::make_unique<DailyFilesFeed>(folder, encoding, follows, resumed, ctx);
}

}  // namespace andon::line
