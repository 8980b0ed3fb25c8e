#include "api/result_frames.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/forecast/forecast_model.hpp"
#include "engine/images/inspect_folder.hpp"
#include "report/csv.hpp"
#include "report/labelled_files.hpp"

namespace andon::api {
namespace {

using Type = FrameColumn::Type;

/// Adds to each of a frame's columns in turn, one value for each item. The first pass creates them.
template <class Items>
class ColumnWriter {
 public:
  ColumnWriter(Frame& frame, const Items& items) : frame_(frame), items_(items) {}

  template <class Get>
  FrameColumn& numbers(const std::string& name, Get get, Type type = Type::number) {
    if (next_ == frame_.columns.size()) frame_.columns.push_back({name, type});
    FrameColumn& column = frame_.columns[next_++];
    for (const auto& item : items_) column.values.push_back(static_cast<double>(get(item)));
    return column;
  }

  template <class Get>
  void levels(const std::string& name, const std::vector<std::string>& texts, Get get) {
    numbers(name, get, Type::text).texts = texts;
  }

  template <class Get>
  void texts(const std::string& name, Get get) {
    std::size_t place = frame_.columns.size() > next_ ? frame_.columns[next_].texts.size() : 0;
    FrameColumn& column = numbers(name, [&](const auto& /*item*/) { return place++; }, Type::text);
    for (const auto& item : items_) column.texts.push_back(get(item));
  }

 private:
  Frame& frame_;
  const Items& items_;
  std::size_t next_ = 0;
};

using RowWriter = ColumnWriter<std::vector<std::size_t>>;

std::vector<std::size_t> first_places(std::size_t count) {
  std::vector<std::size_t> places(count);
  std::iota(places.begin(), places.end(), 0);
  return places;
}

Type type_of(std::optional<Clock> clock) { return clock == Clock::calendar ? Type::time : Type::number; }

std::vector<std::string> column_names(const Schema& schema) {
  std::vector<std::string> names;
  names.reserve(schema.columns.size());
  for (const ColumnSpec& column : schema.columns) names.push_back(column.name);
  return names;
}

void name_rows(RowWriter& out, const Table& rows) {
  out.numbers("row", [&](std::size_t row) { return rows.row_numbers[row] - 1; });
  if (rows.schema.id) out.texts("id", [&](std::size_t row) { return rows.id(row); });
  if (rows.schema.time && !rows.times.empty())
    out.numbers("time", [&](std::size_t row) { return rows.times[row]; }, type_of(rows.schema.time->clock));
}

void add_answers(RowWriter& out, const Head& head, const Matrix& estimates) {
  const std::vector<std::string> names = prediction_headings(head.target);
  if (head.target.is_number()) {
    auto name = names.begin();
    for (const double offset : {0.0, head.below, head.above})
      out.numbers(*name++, [&](std::size_t row) { return head.number(estimates(row, 0)) + offset; });
    return;
  }
  out.levels(names[0], head.target.classes, [&](std::size_t row) {
    return std::isnan(estimates(row, 0)) ? NAN : static_cast<double>(head.target.choose(estimates.row(row)));
  });
  for (std::size_t c = 1; c < names.size(); ++c)
    out.numbers(names[c], [&](std::size_t row) { return estimates(row, c - 1); });
}

}  // namespace

void ResultFrames::scores(const Table& rows, const Scores& scores, Kind kind) {
  const std::vector<std::size_t> order = file_order(rows);
  const std::vector<std::string> causes = cause_names(rows.schema);
  RowWriter out(frames["scores"], order);
  name_rows(out, rows);
  out.numbers("score", [&](std::size_t row) { return scores.score[row]; });
  out.numbers("alarm", [&](std::size_t row) { return scores.alarm[row]; });
  out.levels("cause", causes,
             [&](std::size_t row) { return scores.judged(row) ? scores.cause[row] : causes.size() - 1; });
  ResultSink::scores(rows, scores, kind);
}

void ResultFrames::events(std::span<const Event> events, const Schema& schema) {
  ColumnWriter out(frames["events"], events);
  for (const auto& [name, moment] : {std::pair{"start", &Event::start}, {"end", &Event::end}, {"peak", &Event::peak}}) {
    const auto when = [&, member = moment](const Event& event) {
      return schema.time ? (event.*member).time : static_cast<double>((event.*member).row_number - 1);
    };
    out.numbers(name, when, schema.time ? type_of(schema.time->clock) : Type::number);
  }
  out.numbers("peak_score", [](const Event& event) { return event.peak_score; });
  out.numbers("start_row", [](const Event& event) { return event.start.row_number - 1; });
  out.numbers("end_row", [](const Event& event) { return event.end.row_number - 1; });
  out.numbers("rows", [](const Event& event) { return event.end.position - event.start.position + 1; });
  out.numbers("alarms", [](const Event& event) { return event.alarms; });
  out.numbers("beyond_chance", [](const Event& event) { return event.beyond_chance; });
  const std::vector<std::string> names = column_names(schema);
  for (std::size_t rank = 0; rank < kLeadingSensors; ++rank) {
    out.levels(fmt::format("sensor_{}", rank + 1), names, [&](const Event& event) {
      return rank < event.leading.size() ? static_cast<double>(event.leading[rank].column) : NAN;
    });
    out.numbers(fmt::format("share_{}", rank + 1),
                [&](const Event& event) { return rank < event.leading.size() ? event.leading[rank].share : NAN; });
  }
  ResultSink::events(events, schema);
}

void ResultFrames::predictions(const LabelledModel& model, const Table& rows, const Predictions& predictions) {
  const std::vector<std::size_t> order = file_order(rows);
  RowWriter out(frames["predictions"], order);
  name_rows(out, rows);
  for (std::size_t t = 0; t < model.heads.size(); ++t) add_answers(out, model.heads[t], predictions.estimates[t]);
  ResultSink::predictions(model, rows, predictions);
}

void ResultFrames::forecast(const ForecastModel& model, const Forecast& forecast) {
  const std::size_t targets = forecast.targets.size();
  const std::vector<std::size_t> lines = first_places(forecast.times.size() * targets);
  RowWriter out(frames["forecast"], lines);
  out.numbers("time", [&](std::size_t line) { return forecast.times[line / targets]; }, type_of(forecast.clock));
  out.levels("column", column_names(model.schema), [&](std::size_t line) { return model.columns[line % targets]; });
  for (const auto& [name, part] : {std::pair{"forecast", &TargetForecast::forecast},
                                   {"lower", &TargetForecast::lower},
                                   {"upper", &TargetForecast::upper}})
    out.numbers(name, [&, member = part](std::size_t line) {
      return (forecast.targets[line % targets].*member)[line / targets];
    });
  ResultSink::forecast(model, forecast);
}

void ResultFrames::findings(const FolderFindings& found) {
  const std::vector<std::size_t> images = first_places(found.findings.size());
  RowWriter out(frames["scores"], images);
  out.numbers("row", [](std::size_t image) { return image; });
  out.texts("id", [&](std::size_t image) { return found.set.files[image].id; });
  out.numbers("score", [&](std::size_t image) { return found.scores.score[image]; });
  out.numbers("alarm", [&](std::size_t image) { return found.scores.alarm[image]; });
  out.texts("cause", [&](std::size_t image) { return found.findings[image].cause; });

  for (const std::size_t image : images) {
    ColumnWriter boxes(frames["defects"], found.findings[image].defects);
    boxes.texts("id", [&](const Defect& /*defect*/) { return found.set.files[image].id; });
    for (const auto& [name, side] :
         {std::pair{"x", &Box::x}, {"y", &Box::y}, {"width", &Box::width}, {"height", &Box::height}})
      boxes.numbers(name, [member = side](const Defect& defect) { return defect.box.*member; });
    boxes.numbers("heat", [](const Defect& defect) { return defect.heat; });
  }
  ResultSink::findings(found);
}

}  // namespace andon::api
