// Where the results of a run or of scoring go, as they come.
#pragma once

#include <span>

#include "agents/result.hpp"
#include "data/image_set.hpp"

namespace andon {

struct FolderFindings;
struct Forecast;
struct ForecastModel;
struct LabelledModel;
struct Predictions;

/// Each call passes on to the `next` sink, if there is one.
class ResultSink {
 public:
  explicit ResultSink(ResultSink* next = nullptr) : next_(next) {}
  virtual ~ResultSink() = default;

  /// These three come a chunk at a time. `events` is called for every series, even with none.
  virtual void scores(const Table& rows, const Scores& scores, Kind kind);
  virtual void events(std::span<const Event> events, const Schema& schema);
  virtual void predictions(const LabelledModel& model, const Table& rows, const Predictions& predictions);

  virtual void forecast(const ForecastModel& model, const Forecast& forecast);
  virtual void findings(const FolderFindings& found);
  /// Empty if they are not wanted.
  virtual HeatMapSink heat_maps();

 private:
  ResultSink* next_;
};

void pour(const RunResult& result, ResultSink& sink);

}  // namespace andon
