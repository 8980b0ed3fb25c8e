// What the routes share. All of it may be used from any thread.
#pragma once

#include <semaphore>

#include "monitor/versions.hpp"
#include "serve/exchange.hpp"
#include "serve/run_queue.hpp"

namespace andon::serve {

class Site {
 public:
  Site(const std::filesystem::path& state, const RunRequest& base, std::size_t most_upload_bytes, const Context& ctx);

  monitor::Home home() const { return monitor::Home(home_.folder()); }
  const std::filesystem::path& folder() const { return home_.folder(); }
  RunQueue& runs() { return runs_; }
  const RunRequest& base() const { return base_; }
  std::size_t most_upload_bytes() const { return most_upload_bytes_; }

  /// That of the call's path: `name`, and any `version`.
  std::pair<monitor::Version, std::shared_ptr<const monitor::LineModel>> model(const Call& call);

  /// Runs costly work in its turn. Throws HttpError 503 if too much waits.
  Reply in_turn(const std::function<Reply(const Context&)>& work);

 private:
  monitor::Home home_;  // stays open, so that the others need not start SQLite's log again
  Descriptor claim_;
  const RunRequest base_;
  std::size_t most_upload_bytes_;
  Context ctx_;
  std::counting_semaphore<> turns_;
  std::atomic<int> waiting_ = 0;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const monitor::LineModel>> models_;  // by their hash
  RunQueue runs_;
};

/// 0 where the path names none.
std::size_t version_in_path(const Call& call);

void add_run_routes(Handlers& handlers, Site& site);
void add_line_routes(Handlers& handlers, Site& site);
void add_score_routes(Handlers& handlers, Site& site);
void add_kserve_routes(Handlers& handlers, Site& site);

}  // namespace andon::serve
