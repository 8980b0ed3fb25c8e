// What an inspection station shows and keeps: its last part, its yield, the parts that await review, and a sample of
// those that passed.
#pragma once

#include "core/archive.hpp"
#include "data/image_set.hpp"
#include "line/event_store.hpp"
#include "line/feed.hpp"
#include "tasks/images/inspect_folder.hpp"

namespace andon::line {

/// Says whether the event is of a part that the model left to a person.
bool is_for_review(const StoredEvent& event);

class StationLog {
 public:
  /// The store may be null, and otherwise outlives this.
  StationLog(const StateStore* state_store, std::string asset, Exposure exposure)
      : state_store_(state_store), asset_(std::move(asset)), exposure_(exposure) {}

  void add(const Message& message, PhotoFile file, const JudgedImage& judged);
  /// Call it inside a transaction.
  void store();

  void save(Writer out) const;
  void load(const Reader& in);

 private:
  const StateStore* state_store_;
  std::string asset_;
  Exposure exposure_;
  std::array<std::uint64_t, 4> counts_{};  // of each verdict, and then of the parts that were not checked
  std::vector<std::uint8_t> recent_;       // indexes of those, the oldest first
  Json last_;                              // null once it is stored
  std::unique_ptr<const Photo> photo_;     // of the last part; it may be null
};

/// Gives each box as x, y, width and height.
Json boxes_json(std::span<const Defect> defects);

/// Gives the `last` part, the `counts` of verdicts, and the oldest parts in the `queue` for review. Throws NotFound.
Json station_json(const StateStore& state_store, const std::string& asset);

/// Lists the kept sample of the parts that passed.
std::vector<ImageFile> passed_parts(const StateStore& state_store, const std::string& asset);

}  // namespace andon::line
