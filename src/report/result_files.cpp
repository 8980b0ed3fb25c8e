#include "report/result_files.hpp"

#include "report/forecast_files.hpp"
#include "report/image_files.hpp"
#include "report/labelled_files.hpp"

namespace andon {

void ResultFiles::scores(const Table& rows, const Scores& scores, Kind kind) {
  if (!scores_) scores_.emplace(folder_.open("scores.csv"), kind);
  scores_->add(rows, scores);
}

void ResultFiles::events(std::span<const Event> events, const Schema& schema) {
  if (!events_) events_.emplace(folder_.open("events.csv"), schema);
  for (const Event& event : events) events_->add(event);
}

void ResultFiles::predictions(const LabelledModel& model, const Table& rows, const Predictions& predictions) {
  if (predictions_ == nullptr) {
    predictions_ = &folder_.open("predictions.csv");
    write_prediction_headings(*predictions_, model);
  }
  write_predictions(*predictions_, model, rows, predictions);
}

void ResultFiles::forecast(const ForecastModel& model, const Forecast& forecast) {
  write_forecast(model, forecast, folder_);
}

void ResultFiles::findings(const FolderFindings& found) { write_findings(found, folder_); }

HeatMapSink ResultFiles::heat_maps() { return heat_maps_into(folder_); }

}  // namespace andon
