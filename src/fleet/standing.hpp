// How much attention an asset needs.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "report/result_sink.hpp"
#include "services/service.hpp"

namespace andon::fleet {

/// Most pressing first. docs/fleets.md says what each means.
enum class Status { ongoing, found, broken, check, clear, done };

std::string_view name_of(Status status);

struct Standing {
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

  double alarm_share() const { return rows == 0 ? 0 : static_cast<double>(alarms) / static_cast<double>(rows); }
};

/// By status, then by the share of rows that alarmed, then by the highest score.
bool needs_more_attention(const Standing& one, const Standing& other);

void to_json(Json& json, const Standing& standing);
void from_json(const Json& json, Standing& standing);

/// Sums up one asset's results on their way to the next sink.
class Tally final : public ResultSink {
 public:
  using ResultSink::ResultSink;

  void scores(const Table& rows, const Scores& scores, Kind kind) override;
  void events(std::span<const Event> events, const Schema& schema) override;
  void predictions(const LabelledModel& model, const Table& rows, const Predictions& predictions) override;
  void forecast(const ForecastModel& model, const Forecast& forecast) override;
  Standing standing(const Verdict& verdict, const std::string& summary, std::size_t warnings) const;

 private:
  bool predicts_ = false;  // and so has no verdict
  std::vector<bool> alarms_;
  std::vector<std::string> columns_;
  float peak_ = 0;
  std::size_t events_ = 0;
  std::size_t last_position_ = 0;  // of the latest event
  std::string last_event_;
};

Standing standing_of(const RunResult& result);

}  // namespace andon::fleet
