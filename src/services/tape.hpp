// A run's exchanges with outside services, kept so that it can be repeated without them.
#pragma once

#include <filesystem>
#include <functional>
#include <mutex>
#include <vector>

#include "core/context.hpp"
#include "services/service.hpp"

namespace andon {

class Tape {
 public:
  /// Keeps nothing.
  Tape() = default;
  /// Records for `save`. Throws ErrorCode::bad_data if the file is there and is no recording.
  Tape(std::filesystem::path file, Json setup);
  /// Replays it. Throws ErrorCode::bad_data.
  explicit Tape(const std::filesystem::path& file);

  const Json& setup() const { return setup_; }
  bool replays() const { return replays_; }
  bool in_use() const { return !file_.empty(); }

  /// Gives what `ask` gives or throws as ServiceError, now or when it was recorded. A request that was not recorded
  /// gets the next reply for that purpose, and a warning.
  Json through(const std::string& purpose, const Json& request, const std::function<Json()>& ask, const Context& ctx);
  /// Does nothing unless it records.
  void save() const;

 private:
  Json replay(const std::string& purpose, const Json& request, const Context& ctx);
  void keep(Json exchange);

  std::filesystem::path file_;
  bool replays_ = false;
  Json setup_;
  std::mutex mutex_;
  std::vector<Json> exchanges_;  // those still to come, if it replays
};

}  // namespace andon
