#include "report/result_sink.hpp"

#include "agents/image_result.hpp"
#include "agents/labelled_result.hpp"
#include "engine/forecast/forecast_trainer.hpp"
#include "engine/model.hpp"

namespace andon {

void ResultSink::scores(const Table& rows, const Scores& scores, Kind kind) {
  if (next_ != nullptr) next_->scores(rows, scores, kind);
}

void ResultSink::events(std::span<const Event> events, const Schema& schema) {
  if (next_ != nullptr) next_->events(events, schema);
}

void ResultSink::predictions(const LabelledModel& model, const Table& rows, const Predictions& predictions) {
  if (next_ != nullptr) next_->predictions(model, rows, predictions);
}

void ResultSink::forecast(const ForecastModel& model, const Forecast& forecast) {
  if (next_ != nullptr) next_->forecast(model, forecast);
}

void ResultSink::findings(const FolderFindings& found) {
  if (next_ != nullptr) next_->findings(found);
}

HeatMapSink ResultSink::heat_maps() { return next_ != nullptr ? next_->heat_maps() : HeatMapSink(); }

void pour(const RunResult& result, ResultSink& sink) {
  if (const LabelledResult* labelled = result.labelled.get()) {
    sink.predictions(labelled->model, result.scored, labelled->predictions);
    if (labelled->model.is_binary()) sink.scores(result.scored, labelled->predictions.scores, labelled->model.kind);
  } else if (result.forecast) {
    sink.forecast(result.forecast->model, result.forecast->forecast);
  } else if (result.images) {
    sink.findings(result.images->scored);
  } else {
    sink.scores(result.scored, result.scores, result.model->kind);
    if (result.model->kind == Kind::series) sink.events(result.events, result.scored.schema);
  }
}

}  // namespace andon
