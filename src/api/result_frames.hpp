#pragma once

#include <map>
#include <string>

#include "data/frame.hpp"
#include "report/result_sink.hpp"

namespace andon::api {

/// Keeps results in memory, on their way to any next sink. The frames are named as the CSV files and have their
/// columns, except that `row` is an item's place in the input, from 0, and `id` is there only if the items have one.
class ResultFrames final : public ResultSink {
 public:
  using ResultSink::ResultSink;

  void scores(const Table& rows, const Scores& scores, Kind kind) override;
  void events(std::span<const Event> events, const Schema& schema) override;
  void predictions(const LabelledModel& model, const Table& rows, const Predictions& predictions) override;
  void forecast(const ForecastModel& model, const Forecast& forecast) override;
  void findings(const FolderFindings& found) override;

  std::map<std::string, Frame> frames;
};

}  // namespace andon::api
