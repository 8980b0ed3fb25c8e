#include "line/anomaly_watch.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "data/time.hpp"

namespace andon::line {
namespace {

constexpr double kNamedShare = 0.15;  // of a sensor that the sentence names beside the first

std::string_view direction_of(std::size_t column, const Schema& schema, const Pattern& pattern, double side) {
  if (schema.columns[column].type == ColumnType::category) return "unusual";
  if (side != 0) return side > 0 ? "high" : "low";
  return pattern[column] >= pattern[schema.columns.size() + column] ? "high" : "low";
}

}  // namespace

Mark mark_of(const Moment& moment, const Schema& schema) {
  return {moment.position, moment.row_number,
          schema.time && !std::isnan(moment.time) ? format_time(moment.time, schema.time->clock) : ""};
}

void AnomalyWatch::describe(const Event& event, StoredEvent& stored) const {
  const Schema& schema = model_.schema;
  const Pattern pattern = signature_.overall();
  Json sensors = Json::array();
  std::string text;
  for (const auto& [column, share] : event.leading) {
    const std::string_view direction = direction_of(column, schema, pattern, sides_[column]);
    sensors.push_back(
        {{"name", schema.columns[column].name}, {"share", std::round(1000 * share) / 1000}, {"direction", direction}});
    if (text.empty() || share >= kNamedShare)
      text += fmt::format("{}{} {}", text.empty() ? "" : ", ", schema.columns[column].name, direction);
  }
  const std::string name = model_.lessons.recognise(pattern);
  const std::string peak = mark_of(event.peak, schema).time;
  stored.body.update({{"text", text.empty() ? "Unlike the healthy rows" : text},
                      {"name", name.empty() ? Json() : Json(name)},
                      {"cause", sensors.empty() ? Json() : sensors[0]["name"]},
                      {"peak", peak.empty() ? Json() : Json(peak)},
                      {"peak_score", std::round(1e4 * event.peak_score) / 1e4},
                      {"rows", event.end.position - event.start.position + 1},
                      {"alarms", event.alarms},
                      {"beyond_chance", event.beyond_chance},
                      {"sensors", sensors}});
  stored.last = event.end.position;
  stored.evidence = signature_.serialised();
}

void AnomalyWatch::add(const Moment& moment, const ScoredRows& scored_rows, std::size_t row,
                       const data::StreamRow& read) {
  const Scores& scores = scored_rows.scores;
  end(tracker_.add(moment, scores.score[row], scores.alarm[row] != 0, scored_rows.shares.row(row), read.values));
  if (scores.alarm[row] == 0 || !scores.judged(row)) return;
  for (std::size_t column = 0; column < sides_.size() && model_.kind == Kind::series; ++column)
    sides_[column] += tracker_.side_of(column, read.values[column]);
  signature_.add(scored_rows.pattern(row), scored_rows.untaught[row], scored_rows.lasted[row]);
  if (clear_ && (named_ || model_.lessons.faults.empty())) return;

  const Event event = *tracker_.so_far();
  const bool named = !model_.lessons.recognise(signature_.overall()).empty();
  StoredEvent* stored = event_log_.find(std::string(kAnomaly));
  if (stored == nullptr || (event.beyond_chance && !clear_) || (named && !named_)) {
    const std::string_view salt(reinterpret_cast<const char*>(read.values.data()), sizeof(double) * read.values.size());
    if (stored == nullptr) stored = &event_log_.open(std::string(kAnomaly), mark_of(event.start, model_.schema), salt);
    if (model_.kind != Kind::series) stored->body["item"] = read.id.empty() ? std::to_string(read.number) : read.id;
    clear_ |= event.beyond_chance;
    named_ |= named;
    describe(event, *stored);
    event_log_.announce(*stored);
  }
  if (model_.kind != Kind::series) interrupt();
}

void AnomalyWatch::end(const std::optional<Event>& event) {
  if (!event) return;
  if (StoredEvent* stored = event_log_.find(std::string(kAnomaly))) describe(*event, *stored);
  event_log_.close(std::string(kAnomaly), mark_of(event->end, model_.schema));
  signature_ = {};
  std::ranges::fill(sides_, 0);
  clear_ = named_ = false;
}

void AnomalyWatch::refresh() {
  StoredEvent* stored = event_log_.find(std::string(kAnomaly));
  if (const std::optional<Event> event = tracker_.so_far(); event && stored != nullptr) describe(*event, *stored);
}

void AnomalyWatch::load(const Reader& in) {
  StoredEvent* stored = event_log_.find(std::string(kAnomaly));
  tracker_.load(in);
  if (stored == nullptr) {
    tracker_.close();  // only the sensors' levels go on
    return;
  }
  if (in.has("sides")) sides_ = in.array<double>("sides", sides_.size());
  signature_ = EventSignature(stored->evidence);
  clear_ = stored->body["beyond_chance"] == true;
  named_ = !stored->body["name"].is_null();
}

}  // namespace andon::line
