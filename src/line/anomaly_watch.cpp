#include "line/anomaly_watch.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace andon::line {
namespace {

constexpr double kNamedShare = 0.15;  // of a sensor that the sentence names beside the first

std::string_view direction_of(std::size_t column, const Schema& schema, const Pattern& pattern, double side) {
  if (schema.columns[column].type == ColumnType::category) return "unusual";
  if (side != 0) return side > 0 ? "high" : "low";
  return pattern[column] >= pattern[schema.columns.size() + column] ? "high" : "low";
}

}  // namespace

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

void AnomalyWatch::add(const JudgedRow& row, const std::string& item) {
  const ScoredRows& batch = row.batch;
  const std::size_t i = row.index;
  if (row.ended != nullptr) end(*row.ended);
  if (batch.scores.alarm[i] == 0 || !batch.scores.judged(i)) return;
  signature_.add(batch.pattern(i), batch.untaught[i], batch.lasted[i]);
  if (model_.kind != Kind::series) {
    EventTracker alone(model_);
    alone.add(row.moment, batch.scores.score[i], true, batch.shares.row(i), row.readings);
    const Event event = *alone.close();
    announce(event, row, item);
    return end(event);
  }
  for (std::size_t column = 0; column < sides_.size(); ++column)
    sides_[column] += findings_.tracker().side_of(column, row.readings[column]);
  if (!clear_ || !(named_ || model_.lessons.faults.empty())) announce(*findings_.tracker().so_far(), row, item);
}

/// An event is announced when it opens, when it goes beyond chance, and when it is recognised.
void AnomalyWatch::announce(const Event& event, const JudgedRow& row, const std::string& item) {
  const bool named = !model_.lessons.recognise(signature_.overall()).empty();
  StoredEvent* stored = event_log_.find(std::string(kAnomaly));
  if (stored != nullptr && (clear_ || !event.beyond_chance) && (named_ || !named)) return;
  const std::string_view salt(reinterpret_cast<const char*>(row.readings.data()), row.readings.size_bytes());
  if (stored == nullptr) stored = &event_log_.open(std::string(kAnomaly), mark_of(event.start, model_.schema), salt);
  if (model_.kind != Kind::series) stored->body["item"] = item;
  clear_ |= event.beyond_chance;
  named_ |= named;
  describe(event, *stored);
  event_log_.announce(*stored);
}

void AnomalyWatch::interrupt() {
  if (const std::optional<Event> event = findings_.end_event()) end(*event);
}

void AnomalyWatch::end(const Event& event) {
  if (StoredEvent* stored = event_log_.find(std::string(kAnomaly))) describe(event, *stored);
  event_log_.close(std::string(kAnomaly), mark_of(event.end, model_.schema));
  signature_ = {};
  std::ranges::fill(sides_, 0);
  clear_ = named_ = false;
}

void AnomalyWatch::refresh() {
  StoredEvent* stored = event_log_.find(std::string(kAnomaly));
  if (const std::optional<Event> event = findings_.tracker().so_far(); event && stored != nullptr)
    describe(*event, *stored);
}

void AnomalyWatch::load(const Reader& in) {
  StoredEvent* stored = event_log_.find(std::string(kAnomaly));
  if (stored == nullptr) {
    findings_.drop_event();  // the sensors' levels and the cases go on
    return;
  }
  if (in.has("sides")) sides_ = in.array<double>("sides", sides_.size());
  signature_ = EventSignature(stored->evidence);
  clear_ = stored->body["beyond_chance"] == true;
  named_ = !stored->body["name"].is_null();
}

}  // namespace andon::line
