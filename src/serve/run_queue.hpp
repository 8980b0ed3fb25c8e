// Runs, one at a time and in order. Those that a stop interrupts start again with the server.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "api/run.hpp"
#include "line/state_store.hpp"

namespace andon::serve {

class RunQueue {
 public:
  /// Each run starts from `base`.
  RunQueue(const std::filesystem::path& state_store, api::Request base, int threads);

  /// All but `list` throw HttpError.
  Json add(const Json& fields);
  Json list() const;
  Json find(const std::string& id) const;
  Json cancel(const std::string& id);
  void remove(const std::string& id);
  /// `name` is one of its `files`.
  std::filesystem::path file(const std::string& id, const std::string& name) const;
  /// Gives a file of one asset of a fleet. `asset` is the name of its folder, and holds no slash.
  std::filesystem::path asset_file(const std::string& id, const std::string& asset, const std::string& name) const;

 private:
  Json stored(const std::string& id) const;
  void store(const Json& run) const;
  void work(const std::stop_token& stop);
  Json perform(const Json& run, const Context& caller);

  const api::Request base_;
  const int threads_;
  mutable std::mutex mutex_;  // for all below
  line::StateStore state_store_;
  std::condition_variable_any added_;
  std::string running_;
  Json progress_;
  std::atomic<bool> cancelled_ = false;
  std::jthread worker_;
};

}  // namespace andon::serve
