// How much attention an asset needs.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "agents/result.hpp"
#include "services/service.hpp"

namespace andon::fleet {

/// The most pressing status comes first. docs/fleets.md says what each means.
enum class Status { ongoing, found, broken, check, chance, clear, done };

std::string_view name_of(Status status);

struct AssetSummary {
  std::string asset;
  Status status = Status::broken;
  std::string summary;  // or why it is broken
  std::size_t rows = 0;
  std::size_t alarms = 0;
  std::size_t events = 0;  // beyond chance
  double peak_score = 0;
  std::string cause;       // the column most to blame for its alarms
  std::string last_event;  // when the latest of those ended
  std::size_t warnings = 0;
  std::vector<std::uint8_t> course;  // the percentage of rows that alarmed, in each of up to 40 stretches
  std::string planned_on;            // the asset for which its plans were chosen
  double margin = HUGE_VAL;          // as in its Verdict
  bool all_checked = false;          // so only its alarms can keep it from being clear

  double alarm_share() const { return rows == 0 ? 0 : static_cast<double>(alarms) / static_cast<double>(rows); }
};

/// Orders by status, then by the share of rows that alarmed, and then by the highest score.
bool needs_more_attention(const AssetSummary& one, const AssetSummary& other);

/// Among many healthy assets, some stand out by chance. This takes back each finding that is too weak for a fleet of
/// `fleet_size` judged assets. `assets` may leave out the clear ones.
void allow_for_chance(std::span<AssetSummary> assets, std::size_t fleet_size);

void to_json(Json& json, const AssetSummary& standing);
void from_json(const Json& json, AssetSummary& standing);

/// Sums up one asset's scores.
class Tally final : public OutputSink {
 public:
  AssetSummary summary(const ScoreResult& result, const Schema& inputs) const;

 private:
  void take(const OutputTable& part) override;

  std::vector<bool> alarms_;
  float peak_ = 0;
};

}  // namespace andon::fleet
