// What the routes share. All of it may be used from any thread.
#pragma once

#include <semaphore>

#include "line/versions.hpp"
#include "serve/exchange.hpp"
#include "serve/run_queue.hpp"

namespace andon::plant {
class Service;
}  // namespace andon::plant

namespace andon::serve {

class ServerState {
 public:
  ServerState(const std::filesystem::path& state, const api::Request& base, std::size_t most_upload_bytes,
              const Context& ctx);

  line::StateStore state_store() const { return line::StateStore(state_store_.folder()); }
  const std::filesystem::path& folder() const { return state_store_.folder(); }
  RunQueue& runs() { return runs_; }
  const api::Request& base() const { return base_; }
  const Context& context() const { return ctx_; }
  std::size_t most_upload_bytes() const { return most_upload_bytes_; }

  /// Gives the model that the call's path names by its `name` and any `version`.
  std::pair<line::Version, ModelPtr> model(const Call& call);

  /// Runs costly work in its turn. Throws HttpError 503 if too much waits.
  Reply in_turn(const std::function<Reply(const Context&)>& work);

 private:
  line::StateStore state_store_;  // stays open, so that the others need not start SQLite's log again
  Descriptor claim_;
  const api::Request base_;
  std::size_t most_upload_bytes_;
  Context ctx_;
  std::counting_semaphore<> turns_;
  std::atomic<int> waiting_ = 0;
  std::mutex mutex_;
  std::map<std::string, ModelPtr> models_;  // by their hash
  RunQueue runs_;
};

/// Returns 0 where the path has no such part.
std::size_t number_in_path(const Call& call, const std::string& name);

void add_run_routes(Handlers& handlers, ServerState& server);
void add_line_routes(Handlers& handlers, ServerState& server);
void add_score_routes(Handlers& handlers, ServerState& server);
void add_kserve_routes(Handlers& handlers, ServerState& server);
/// `service` is null without a configuration.
void add_plant_routes(Handlers& handlers, ServerState& server, plant::Service* service);

}  // namespace andon::serve
