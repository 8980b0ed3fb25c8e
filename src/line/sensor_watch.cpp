#include "line/sensor_watch.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tasks/detect/cases.hpp"

namespace andon::line {
namespace {

constexpr int kOtherSteps = 30;  // more of them than of usual ones, before the scores are doubted

}  // namespace

void SensorWatch::check_inputs(std::span<const double> row, double time, EventLog& event_log) {
  const double step = time - std::exchange(last_time_, time);
  if (step > 0 && model_.kind == Kind::series) {
    other_steps_ = std::clamp(other_steps_ + (step_against_healthy(model_, step) != 0 ? 1 : -4), 0, kOtherSteps);
    if (other_steps_ == 0 && !event_log.open_events().empty()) event_log.close("unjudged/", event_log.last());
    if (other_steps_ == kOtherSteps)
      event_log.raise("unjudged/",
                      "The rows have another time step than the healthy ones, so their scores cannot be trusted.");
  }
  for (std::size_t column = 0, input = 0; column < row.size() && model_.encoder.size() < row.size(); ++column) {
    const ColumnSpec& spec = model_.schema.columns[column];
    if (input < model_.encoder.size() && model_.encoder.column(input) == column) {
      ++input;
    } else if (spec.type != ColumnType::counter && !std::isnan(row[column]) &&
               event_log.find("unjudged/" + spec.name) == nullptr) {
      event_log.raise(
          "unjudged/" + spec.name,
          fmt::format("{} is not judged, since the healthy rows had no reading of it. Retrain to include it.",
                      spec.name));
    }
  }
}

void SensorWatch::add(std::span<const double> row, Rest rest, EventLog& event_log) {
  health_.add(row, rest, [&](std::size_t column, Symptom symptom, std::size_t rows) {
    const std::string& name = model_.schema.columns[column].name;
    if (symptom == Symptom::none) return event_log.close("stuck/" + name, event_log.last());
    if (event_log.find("stuck/" + name) != nullptr) return;
    StoredEvent& event = event_log.open("stuck/" + name, event_log.last());
    event.body["cause"] = name;
    event.body["text"] =
        case_sentence({.kind = CaseKind::sensor, .symptom = symptom, .sensors = {column}, .rows = rows}, model_);
    event_log.announce(event);
  });
}

void SensorWatch::save(Writer out) const {
  health_.save(out);
  out.count("other_steps", static_cast<std::size_t>(other_steps_));
}

void SensorWatch::load(const Reader& in) {
  if (in.has("other_steps")) other_steps_ = static_cast<int>(in.count("other_steps", kOtherSteps));
  health_.load(in);
}

}  // namespace andon::line
