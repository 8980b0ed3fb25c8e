// The test that a new version must pass: it catches every confirmed fault, and alarms no more on healthy data.
#pragma once

#include "engine/detector_model.hpp"
#include "line/history.hpp"
#include "line/versions.hpp"

namespace andon::line {

/// Finds the query's events as if any `pending` answer were stored.
std::vector<StoredEvent> events_given(const StoredEvent* pending, const StateStore& state_store,
                                      const EventQuery& query);

/// Marks each row that lies in no confirmed fault or downtime. It leaves out every case that was not dismissed.
/// Unless the user `vouches`, it also leaves out most dismissed cases, and unanswered events that are notable anomalies
/// or stuck sensors. A `pending` answer counts as if it were stored.
std::vector<bool> healthy_among(const StateStore& state_store, const std::string& asset, const KeptRows& rows,
                                bool vouches, const StoredEvent* pending = nullptr);

/// An asset's kept rows, with what the operator has said of them. Rows from before a part was replaced are shifted by
/// the new part's offset.
struct AssetHistory {
  struct Fault : EventRows {
    std::string title;
    std::string sensor;  // that stuck; empty for an anomaly
  };

  AssetHistory(const StateStore& state_store, const std::string& asset, const Schema& schema,
               const StoredEvent* pending = nullptr);

  KeptRows history;
  std::vector<bool> healthy;
  std::vector<Fault> faults;
};

struct PromotionTest {
  std::vector<std::pair<std::string, bool>> faults;  // each one's title, and whether it was caught
  std::size_t healthy = 0;
  std::size_t alarms = 0;                      // among those
  std::vector<std::uint64_t> alarm_positions;  // of all the kept rows that alarm, rising
};

/// `alarms` are the model's on the history.
PromotionTest try_model(const AssetHistory& asset_history, const DetectorModel& model,
                        std::span<const std::uint8_t> alarms, const Context& ctx);

/// Sets `promoted` and `reason`.
Version decided(Version version, const PromotionTest& old, const PromotionTest& young);

}  // namespace andon::line
