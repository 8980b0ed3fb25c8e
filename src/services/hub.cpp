#include "services/hub.hpp"

#include <fmt/core.h>
#include <sys/file.h>

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <memory>
#include <utility>

#include "core/environment.hpp"
#include "core/error.hpp"
#include "core/file.hpp"
#include "core/hash.hpp"
#include "core/text.hpp"
#include "services/http.hpp"
#include "services/hub_cache.hpp"

namespace andon {
namespace {

namespace fs = std::filesystem;

constexpr int kTries = 4;
constexpr int kMostRedirects = 20;
constexpr double kLongestRetrySeconds = 60;

bool worth_retrying(long status) {
  return status == 408 || status == 429 || status == 500 || (status >= 502 && status <= 504);
}

std::string in_words(const HttpReply& reply) {
  return reply.failure.empty() ? fmt::format("the server answered {}", reply.status) : reply.failure;
}

/// The hub asks for a wait with Retry-After, or as in `RateLimit: "api";r=0;t=55`.
void back_off(const HttpReply& reply, int tries, const Context& ctx) {
  const std::string limit = reply.header("ratelimit");
  const std::size_t at = reply.status == 429 ? limit.find(";t=") : std::string::npos;
  const double asked = asked_wait(reply).value_or(at == std::string::npos ? 0 : std::strtod(&limit[at + 3], nullptr));
  wait(std::max(0.5 * tries, std::min(asked, kLongestRetrySeconds)), ctx);
}

class Download {
 public:
  Download(const HubFile& wanted, const Context& ctx)
      : repository_(wanted.repository), file_(wanted.name), ctx_(ctx), cache_(wanted) {
    if (endpoint_.empty()) endpoint_ = "https://huggingface.co";
    while (endpoint_.ends_with('/')) endpoint_.pop_back();
    if (token_.empty()) std::ifstream(hub_home() / "token") >> token_;
  }

  fs::path perform() try {
    describe();
    const auto lock = take_lock();
    if (!fs::exists(cache_.blob(identity_))) {
      ctx_.warn(fmt::format("Downloading {} {} ({} MB) from {}. This happens once.",
                            file_ == kWeightsFile ? "the weights" : file_ + " of", repository_,
                            (size_ + 999'999) / 1'000'000, origin_of(endpoint_)));
      fetch();
    }
    cache_.publish(identity_, commit_);
    return cache_.file().value_or(cache_.blob(identity_));
  } catch (const fs::filesystem_error& error) {
    fail(fmt::format("{} cannot be written: {}", error.path1().string(), error.code().message()));
  }

 private:
  [[noreturn]] void fail(const std::string& cause) const {
    throw Error(ErrorCode::unavailable, fmt::format("The weights {} could not be downloaded: {}", repository_, cause),
                kHowToGetWeights);
  }

  /// The hub names a small text file as git does, and a large one by its SHA-256.
  bool in_git() const { return file_ != kWeightsFile && is_hex(identity_, 40); }

  bool is_at_hub() const {
    const std::string origin = fold(origin_of(url_));
    return origin == fold(origin_of(endpoint_)) || origin == "https://huggingface.co:443" ||
           origin == "https://hf.co:443";
  }

  HttpRequest request() const { return {url_, is_at_hub() ? token_ : ""}; }

  HttpReply head() const {
    for (int tries = 1;; ++tries) {
      HttpReply reply = send(request(), ctx_);
      if (reply.failure.empty() && reply.status < 400) return reply;
      if (tries == kTries || !worth_retrying(reply.status)) fail(in_words(reply));
      back_off(reply, tries, ctx_);
    }
  }

  /// A redirect within the hub is a renamed repository. One that leads to the storage itself describes the file.
  HttpReply follow_redirects() {
    for (int hops = 0; hops <= kMostRedirects; ++hops) {
      HttpReply reply = head();
      if (reply.status < 300) return reply;
      url_ = resolved_url(url_, reply.header("location"));
      if (url_.empty() || reply.header("location").empty()) fail("the server redirects to no address");
      if (!is_at_hub() || reply.headers.contains("x-linked-etag")) return reply;
    }
    fail("the server redirects without end");
  }

  void describe() {
    url_ = fmt::format("{}/{}/resolve/main/{}", endpoint_, repository_, file_);
    const HttpReply reply = follow_redirects();
    commit_ = reply.header("x-repo-commit");
    identity_ = reply.header(reply.headers.contains("x-linked-etag") ? "x-linked-etag" : "etag");
    if (identity_.starts_with("W/")) identity_.erase(0, 2);
    std::erase(identity_, '"');
    const bool linked = reply.status >= 300 || reply.headers.contains("x-linked-size");
    size_ = std::strtoull(reply.header(linked ? "x-linked-size" : "content-length").c_str(), nullptr, 10);
    if (!is_hex(commit_, 40) || !(is_hex(identity_, 64) || in_git()) || size_ == 0 || size_ > kMostWeightBytes) {
      fail("the server did not give the file's commit, SHA-256 and size");
    }
  }

  /// A file system without locks goes unlocked.
  std::shared_ptr<std::FILE> take_lock() const {
    const fs::path path = cache_.lock(identity_);
    fs::create_directories(path.parent_path());
    std::FILE* opened = std::fopen(path.c_str(), "ae");
    if (opened == nullptr) fail(path.string() + " cannot be written");
    std::shared_ptr<std::FILE> lock(opened, std::fclose);
    while (flock(fileno(opened), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      ctx_.progress("Waiting for another download");
      wait(0.1, ctx_);
    }
    return lock;
  }

  HttpReply continue_into(const fs::path& partial) const {
    std::ofstream out(partial, std::ios::binary | std::ios::app);
    std::uint64_t have = fs::file_size(partial);
    if (have >= size_) return {};
    HttpRequest get = request();
    get.from = have;
    get.receive = [&, first = true](long status, std::string_view piece) mutable {
      if (std::exchange(first, false) && status != 206) fs::resize_file(partial, have = 0);
      have += piece.size();
      if (have > size_) fail("the server sent more than it announced");
      if (!(out << piece).flush()) fail(partial.string() + " cannot be written");
      ctx_.progress("Downloading", static_cast<double>(have) / static_cast<double>(size_));
    };
    return send(get, ctx_);
  }

  void fetch() const {
    const fs::path partial = cache_.blob(identity_ + ".incomplete");
    fs::create_directories(partial.parent_path());
    for (int tries = 1;; ++tries) {
      HttpReply reply = continue_into(partial);
      if (fs::file_size(partial) >= size_) {
        const std::string bytes = read_file(partial, kMostWeightBytes, ErrorCode::unavailable);
        if ((in_git() ? git_blob_name(bytes) : sha256(bytes)) == identity_) break;
        fs::remove(partial);
        reply.failure = fmt::format("what arrived does not match its {}", in_git() ? "SHA-1" : "SHA-256");
      }
      if (tries == kTries || (reply.status >= 300 && !worth_retrying(reply.status))) fail(in_words(reply));
      back_off(reply, tries, ctx_);
    }
    fs::rename(partial, cache_.blob(identity_));
  }

  std::string repository_;
  std::string file_;
  const Context& ctx_;
  HubCache cache_;
  std::string endpoint_ = environment("HF_ENDPOINT");
  std::string token_{trim(environment("HF_TOKEN"))};
  std::string url_;
  std::string commit_;
  std::string identity_;
  std::uint64_t size_ = 0;
};

}  // namespace

bool hub_is_off() {
  const std::string value = fold(environment("HF_HUB_OFFLINE"));
  return value == "1" || value == "on" || value == "yes" || value == "true";
}

fs::path download(const HubFile& wanted, const Context& ctx) { return Download(wanted, ctx).perform(); }

}  // namespace andon
