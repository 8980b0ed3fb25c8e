#include "fleet/standing.hpp"

#include <algorithm>
#include <array>
#include <tuple>

#include "report/verdict.hpp"
#include "report/words.hpp"

namespace andon::fleet {
namespace {

constexpr std::array<std::string_view, 6> kStatusNames{"ongoing", "found", "broken", "check", "clear", "done"};
constexpr std::size_t kStretches = 40;
constexpr std::size_t kLatestRows = 10;  // an event that reaches them is not over

}  // namespace

std::string_view name_of(Status status) { return kStatusNames.at(static_cast<std::size_t>(status)); }

bool needs_more_attention(const Standing& one, const Standing& other) {
  const auto key = [](const Standing& own) {
    return std::tuple(own.status, -own.alarm_share(), -own.peak_score, std::string_view(own.asset));
  };
  return key(one) < key(other);
}

void to_json(Json& json, const Standing& standing) {
  json = {{"asset", standing.asset},           {"status", name_of(standing.status)},
          {"summary", standing.summary},       {"rows", standing.rows},
          {"alarms", standing.alarms},         {"events", standing.events},
          {"peak_score", standing.peak_score}, {"cause", standing.cause},
          {"last_event", standing.last_event}, {"warnings", standing.warnings},
          {"course", standing.course},         {"planned_on", standing.planned_on}};
}

void from_json(const Json& json, Standing& standing) {
  const auto* const status = std::ranges::find(kStatusNames, json.at("status").get<std::string>());
  standing = {.asset = json.at("asset"), .summary = json.at("summary")};
  if (status == kStatusNames.end() || *status == name_of(Status::broken)) return;
  standing = {json.at("asset"),      static_cast<Status>(status - kStatusNames.begin()),
              json.at("summary"),    json.at("rows"),
              json.at("alarms"),     json.at("events"),
              json.at("peak_score"), json.at("cause"),
              json.at("last_event"), json.at("warnings"),
              json.at("course"),     json.at("planned_on")};
}

void Tally::scores(const Table& rows, const Scores& scores, Kind kind) {
  columns_.clear();
  for (const ColumnSpec& column : rows.schema.columns) columns_.push_back(column.name);
  for (std::size_t row = 0; row < scores.size(); ++row) {
    alarms_.push_back(scores.judged(row) && scores.alarm[row] != 0);
    if (scores.judged(row)) peak_ = std::max(peak_, scores.score[row]);
  }
  ResultSink::scores(rows, scores, kind);
}

void Tally::events(std::span<const Event> events, const Schema& schema) {
  for (const Event& event : events) {
    if (!event.beyond_chance) continue;
    ++events_;
    last_position_ = event.end.position;
    last_event_ = report::when(event.end, schema);
  }
  ResultSink::events(events, schema);
}

void Tally::predictions(const LabelledModel& model, const Table& rows, const Predictions& predictions) {
  predicts_ = true;
  ResultSink::predictions(model, rows, predictions);
}

void Tally::forecast(const ForecastModel& model, const Forecast& forecast) {
  predicts_ = true;
  ResultSink::forecast(model, forecast);
}

Standing Tally::standing(const Verdict& verdict, const std::string& summary, std::size_t warnings) const {
  Standing standing{.status = Status::clear,
                    .summary = summary,
                    .rows = verdict.rows,
                    .alarms = verdict.alarms,
                    .events = events_,
                    .peak_score = peak_,
                    .last_event = last_event_,
                    .warnings = warnings};
  if (predicts_) {
    standing.status = Status::done;
  } else if (verdict.found) {
    standing.status = events_ > 0 && last_position_ + kLatestRows >= alarms_.size() ? Status::ongoing : Status::found;
    if (!verdict.leading.empty()) standing.cause = columns_.at(verdict.leading.front().column);
  } else if (!verdict.is_clear()) {
    standing.status = Status::check;
    if (!verdict.unwatched.empty()) standing.cause = columns_.at(verdict.unwatched.front());
  }
  const std::size_t stretches = std::min(kStretches, alarms_.size());
  for (std::size_t s = 0; s < stretches; ++s) {
    const auto begin = alarms_.begin() + static_cast<std::ptrdiff_t>(s * alarms_.size() / stretches);
    const auto end = alarms_.begin() + static_cast<std::ptrdiff_t>((s + 1) * alarms_.size() / stretches);
    standing.course.push_back(
        static_cast<std::uint8_t>((100 * std::count(begin, end, true) + (end - begin) - 1) / (end - begin)));
  }
  return standing;
}

Standing standing_of(const RunResult& result) {
  Tally tally;
  pour(result, tally);
  return tally.standing(result.verdict, summary(result), result.warnings.size());
}

}  // namespace andon::fleet
