#pragma once

#include <optional>

#include "report/csv.hpp"
#include "report/output_folder.hpp"
#include "report/result_sink.hpp"

namespace andon {

/// Stages results as the CSV files of docs/outputs.md.
class ResultFiles final : public ResultSink {
 public:
  explicit ResultFiles(OutputFolder& folder) : folder_(folder) {}

  void scores(const Table& rows, const Scores& scores, Kind kind) override;
  void events(std::span<const Event> events, const Schema& schema) override;
  void predictions(const LabelledModel& model, const Table& rows, const Predictions& predictions) override;
  void forecast(const ForecastModel& model, const Forecast& forecast) override;
  void findings(const FolderFindings& found) override;
  HeatMapSink heat_maps() override;

 private:
  OutputFolder& folder_;
  std::optional<ScoresCsv> scores_;
  std::optional<EventsCsv> events_;
  std::ostream* predictions_ = nullptr;
};

}  // namespace andon
