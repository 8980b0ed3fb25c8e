// The work on a fleet's assets, whatever it is: side by side, one failure stopping no other, and none done twice.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>

#include "api/fleet/assets.hpp"
#include "api/fleet/fleet.hpp"
#include "report/output_folder.hpp"

namespace andon::fleet {

inline constexpr const char* kAssetsFolder = "assets";

class Rounds {
 public:
  /// Commits an asset's results. Returns its record, which is what is to be known of it later, with its "standing".
  using Work = std::function<Json(OutputFolder& folder, const Context& ctx)>;

  /// `task` names the work in the progress.
  Rounds(const std::vector<Asset>& assets, std::filesystem::path out, const char* task, const Context& ctx);
  Rounds(const Rounds&) = delete;
  ~Rounds();

  /// It has the seed and the threads, and shows no warning or progress.
  Context quiet_context() const { return {.seed = ctx_.seed, .threads = ctx_.threads, .cancelled = ctx_.cancelled}; }
  /// Each of `count` jobs takes one thread, unless they are too few to use the threads so.
  void side_by_side(std::size_t count, const std::function<void(std::size_t)>& job) const;
  /// Returns false if the asset has a flaw, or if `step` fails on it. The asset is then broken.
  bool attempt(std::size_t asset, const std::function<void()>& step);
  /// Gives the asset's record, and skips `work` if an earlier record was made of the same `inputs`.
  Json settle(std::size_t asset, const Json& inputs, const Work& work);
  /// Ranks the assets into `result`, and commits the fleet's own files. Throws if every asset is broken.
  void finish(const RunRequest& request, Result& result, OutputFolder& folder) &&;

 private:
  void count_done();

  const std::vector<Asset>& assets_;
  std::filesystem::path out_;
  const char* task_;
  const Context& ctx_;
  std::vector<AssetSummary> standings_;
  std::atomic<std::size_t> resumed_ = 0;
  std::mutex reporting_;
  std::size_t done_ = 0;
};

}  // namespace andon::fleet
