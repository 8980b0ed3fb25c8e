#include "engine/case_extent.hpp"

#include <algorithm>

#include "baseline/baseline.hpp"
#include "engine/detector_model.hpp"

namespace andon {
namespace {

// A measure of a growing fault lags it and is noisy, so the margin lies well under the doubling that must be seen.
constexpr double kAnswerMargin = 1.25;
constexpr double kLeastLevel = 0.5;  // of the smallest shift, under which a level is noise
constexpr double kBandOfRange = 0.25;

/// A shifted sensor is at first only irregular, and an irregular one may turn out to be shifted.
bool is_same_symptom(const CaseExtent& now, Symptom answered) {
  constexpr std::size_t kUnclearRows = 8;
  if (now.symptom == Symptom::irregular && answered == Symptom::shifted) return now.rows <= kUnclearRows;
  return now.symptom == answered || (now.symptom == Symptom::shifted && answered == Symptom::irregular);
}

bool exceeds(const Reach& now, const Reach& most) { return now.below > most.below || now.above > most.above; }

Json reach_json(const Reach& reach) { return Json::array({reach.below, reach.above}); }
std::uint64_t count_in(const Json& json) { return json.is_number_unsigned() ? json.get<std::uint64_t>() : 0; }
Reach reach_in(const Json& json) { return {json.at(0), json.at(1)}; }

}  // namespace

Reach CaseExtent::Sensor::most_level() const {
  const auto most = [&](double gap) { return std::max(kAnswerMargin * gap, kLeastLevel * smallest_shift); };
  return {most(level.below), most(level.above)};
}

Reach CaseExtent::Sensor::most_peak() const {
  const auto most = [&](double gap) { return std::max(kAnswerMargin * gap, gap + band); };
  return {most(peak.below), most(peak.above)};
}

CaseExtent CaseExtent::of(const Case& record, const DetectorModel& model) {
  const std::optional<TimeToLimit>& left = record.time_to_limit;
  const Limit limit = !left ? Limit::far : left->latest > 0 ? Limit::forecast : Limit::reached;
  CaseExtent extent{record.kind, record.symptom, limit, record.size,
                    record.last_seen.position + 1 - record.onset.position};
  const std::optional<ExpectedValues>& values = model.baseline->values;
  for (const Excursion& excursion : record.excursions) {
    const ColumnSpec& spec = model.schema.columns[excursion.column];
    CaseExtent::Sensor& own = extent.sensors.emplace_back(spec.name, excursion.level, excursion.peak, excursion.at_rest,
                                                          excursion.signs, 0, kBandOfRange * (spec.high - spec.low));
    if (const std::optional<std::size_t> sensor = values ? values->sensor_of(excursion.column) : std::nullopt) {
      own.smallest_shift = values->smallest_shift(*sensor);
      own.band = values->band(*sensor);
    }
  }
  return extent;
}

Json CaseExtent::json() const {
  Json json{{"kind", kind}, {"symptom", symptom}, {"limit", limit}, {"size", size}, {"rows", rows}};
  for (const Sensor& sensor : sensors) {
    json["sensors"].push_back({{"name", sensor.name},
                               {"level", reach_json(sensor.level)},
                               {"peak", reach_json(sensor.peak)},
                               {"at_rest", reach_json(sensor.at_rest)},
                               {"signs", sensor.signs},
                               {"smallest_shift", sensor.smallest_shift},
                               {"band", sensor.band}});
  }
  return json;
}

CaseExtent CaseExtent::from(const Json& json) {
  const auto count = [&](const char* key) { return count_in(json.at(key)); };
  CaseExtent extent{static_cast<CaseKind>(count("kind")), static_cast<Symptom>(count("symptom")),
                    static_cast<Limit>(count("limit")), json.at("size"), count("rows")};
  for (const Json& own : json.at("sensors")) {
    extent.sensors.push_back({own.at("name"), reach_in(own.at("level")), reach_in(own.at("peak")),
                              reach_in(own.at("at_rest")), count_in(own.at("signs")), own.at("smallest_shift"),
                              own.at("band")});
  }
  return extent;
}

bool CaseExtent::is_above() const {
  const Sensor& lead = sensors.front();
  return std::max(lead.peak.above, lead.at_rest.above) >= std::max(lead.peak.below, lead.at_rest.below);
}

bool CaseExtent::is_beyond_limit() const {
  return std::ranges::any_of(sensors, [](const Sensor& own) { return (own.signs & Excursion::kBeyondLimit) != 0; });
}

Growth growth_of(const CaseExtent& now, const CaseExtent& answered) {
  if (now.is_beyond_limit() && !answered.is_beyond_limit()) return Growth::beyond_limit;
  if (now.kind != answered.kind || !is_same_symptom(now, answered.symptom)) return Growth::different;
  // The size of a shift goes on rising while the slow means fill, so a shift is judged in its sensor's own unit.
  bool is_larger =
      now.limit > answered.limit || (answered.symptom != Symptom::shifted && now.size > kAnswerMargin * answered.size);
  for (const CaseExtent::Sensor& sensor : now.sensors) {
    const auto known = std::ranges::find(answered.sensors, sensor.name, &CaseExtent::Sensor::name);
    if (known == answered.sensors.end() || (sensor.signs & ~known->signs) != 0) return Growth::different;
    is_larger = is_larger || exceeds(sensor.level, known->most_level()) || exceeds(sensor.peak, known->most_peak()) ||
                exceeds(sensor.at_rest, {kAnswerMargin * known->at_rest.below, kAnswerMargin * known->at_rest.above});
  }
  if (is_larger) return Growth::larger;
  return answered.rows > 0 && now.rows > answered.rows ? Growth::longer : Growth::none;
}

}  // namespace andon
