// A person's steps in the life of a case.
#include <fmt/core.h>

#include <algorithm>
#include <ctime>

#include "baseline/baseline.hpp"
#include "core/parsing.hpp"
#include "core/text.hpp"
#include "data/cells/stamp.hpp"
#include "data/layout/roles.hpp"
#include "data/time.hpp"
#include "line/answering.hpp"
#include "line/case_view.hpp"
#include "line/repair_check.hpp"
#include "line/traces.hpp"
#include "numeric/statistics.hpp"
#include "tasks/detect/cases.hpp"
#include "tasks/detect/task.hpp"

namespace andon::line {
namespace {

constexpr double kMostShelvedDays = 366;
constexpr double kLeastOffset = 1.0 / 3;  // these two are shares of the smallest shift that opens a case
constexpr double kSteadyShift = 0.5;

/// A time without an offset is by this computer's zone.
double shelving_end(const std::string& text) {
  const std::optional<data::Stamp> stamp = data::parse_stamp(trim(text));
  std::optional<double> time = stamp ? parse_time_bound(text, {.time = TimeSpec()}, false) : std::nullopt;
  if (!time) {
    throw Error(ErrorCode::bad_usage, fmt::format("--until is '{}', which is no date", shortened(text)),
                "Give one such as 2024-03-13, or \"2024-03-13 06:00\"");
  }
  std::tm local{};
  if (const auto seconds = static_cast<std::time_t>(*time); !stamp->zoned && ::localtime_r(&seconds, &local) != nullptr)
    *time -= static_cast<double>(local.tm_gmtoff);
  if (*time <= now() || *time > now() + kMostShelvedDays * data::kSecondsPerDay) {
    throw Error(ErrorCode::bad_usage,
                fmt::format("--until is '{}', and it is now {}", shortened(text), utc_text(now())),
                "Give a time within the next year");
  }
  return *time;
}

/// Without a step that was seen, an answer may move a case on but never replace another.
bool follows_on(const CaseLife& life, std::string_view action) {
  if (action == kAcknowledge) return life.status == kNew || life.status == kSilenced;
  if (action == kShelve) return !life.is_closed() && life.status != kShelved;
  if (action == kNewOffset) return life.repair == kNotBack;
  if (action == kRepaired) return life.status != kNoFault && (life.repair.empty() || life.repair == kNotBack);
  return !life.is_closed();
}

/// A case can grow while a person decides, and her answer must not cover what she has not seen.
void require_no_worse(const StoredCase& stored, const std::string& extent) {
  CaseExtent seen;
  try {
    seen = CaseExtent::from(parse_json(extent));
  } catch (const std::exception&) {
    throw Error(ErrorCode::bad_usage, "The 'extent' cannot be read", "Give it just as the case or the preview had it");
  }
  seen.rows = 0;
  if (growth_of(stored.extent, seen) == Growth::none) return;
  throw Conflict("The case has got worse since you looked, so your answer was not stored. " +
                     text_at(stored.body, "/text") + " Look at it again",
                 "");
}

std::string reach_text(const Reach& most, const Reach& reached, const ColumnSpec& column) {
  const std::string above = difference_text(most.above, column) + " above";
  const std::string below = difference_text(most.below, column) + " below";
  if (std::min(reached.above, reached.below) > 0) return fmt::format("{} or {}", above, below);
  return reached.above > 0 ? above : below;
}

std::vector<std::string> lesson_sentences(const CaseExtent& lesson, const DetectorModel& model) {
  const std::string length = rows_text(lesson.rows, model);
  const std::string& lead = lesson.sensors.front().name;
  if (lesson.kind == CaseKind::sensor) return {fmt::format("{} may keep one value for up to {}.", lead, length)};
  std::vector<std::string> sentences{fmt::format("A case like this one stays quiet for up to {}.", length)};
  const data::NameIndex names = data::NameIndex::of(model.schema.columns);
  for (const CaseExtent::Sensor& sensor : lesson.sensors) {
    const std::optional<std::size_t> place = names.find(sensor.name);
    if (!place || sensor.peak.furthest() == 0) continue;
    const ColumnSpec& column = model.schema.columns[*place];
    const std::string peak = reach_text(sensor.most_peak(), sensor.peak, column);
    sentences.push_back(sensor.level.furthest() == 0
                            ? fmt::format("{} may then be up to {} its expected value.", sensor.name, peak)
                            : fmt::format("{} may then lie up to {} its expected value, and briefly {}.", sensor.name,
                                          reach_text(sensor.most_level(), sensor.level, column), peak));
  }
  return sentences;
}

/// One answer to one case.
class CaseAnswer {
 public:
  CaseAnswer(const FeedbackHandler& handler, StoredCase stored, const Answer& answer)
      : handler_(handler), stored_(std::move(stored)), answer_(answer) {}

  Json acknowledge() {
    return commit("Acknowledged.", "The case is acknowledged.",
                  [&](const Step& step) { return answered(stored_, step, kAcknowledged); });
  }

  Json shelve() {
    const double until = shelving_end(answer_.until);
    return commit(fmt::format("Shelved until {}.", utc_text(until)),
                  fmt::format("The case is shelved until {}. It reopens sooner if it gets worse.", utc_text(until)),
                  [&](const Step& step) {
                    CaseLife life = answered(stored_, step, kShelved);
                    life.until = until;
                    life.hold = stored_.extent;
                    life.hold->rows = 0;
                    return life;
                  });
  }

  Json dismiss() {
    take_back_events(kFault);
    const DetectorModel* model = series_model();
    const std::size_t rows = stored_.extent.rows;
    // A case that is going on was dismissed before its length was known.
    const std::size_t most_rows =
        rows + std::max(most_rows_after(rows), model != nullptr ? model->baseline->longest_window() : 0);
    std::string outcome = "The case is closed as no fault.";
    if (stored_.is_ongoing) {
      outcome += fmt::format(" It reopens if it gets worse{}.",
                             model != nullptr ? ", or goes on for another " + rows_text(most_rows - rows, *model) : "");
    }
    const std::optional<CaseExtent> lesson = model != nullptr ? lesson_for(*model, outcome) : std::nullopt;
    origin_ = "No fault: " + text_at(stored_.body, "/text");
    return commit("Closed as no fault.", outcome, [&](const Step& step) {
      CaseLife life = dismissed(stored_, step, most_rows);
      life.lesson = lesson;
      return life;
    });
  }

  Json confirm() {
    confirm_events();
    return commit(fmt::format("Closed as a fault{}.", answer_.name.empty() ? "" : ": " + answer_.name),
                  "The case is closed as a fault. Cases like it will be recognised.",
                  [&](const Step& step) { return confirmed(stored_, step, answer_.name); });
  }

  Json note_repair() {
    if (!stored_.calls_out()) throw Error(ErrorCode::bad_usage, "A notice has nothing to repair", "Acknowledge it");
    confirm_events();
    const bool is_back = stored_.body["state"] == "closed";
    return commit(fmt::format("Repaired{}.", answer_.name.empty() ? "" : ": " + answer_.name),
                  fmt::format(fmt::runtime(is_back ? "The repair is noted, and {} is back to normal."
                                                   : "The repair is noted. The watch now checks that {} is back."),
                              stored_.sensor()),
                  [&](const Step& step) {
                    CaseLife life = repaired(step);
                    life.repair = is_back ? kBack : kChecking;
                    life.repaired_at = stored_rows(handler_.state_store, step.asset);
                    return life;
                  });
  }

  Json take_offset() {
    const DetectorModel* model = series_model();
    if (model == nullptr || !model->baseline->values || stored_.life.repair.empty() || stored_.life.repair == kBack) {
      throw Error(ErrorCode::bad_usage, "A new offset is for a sensor that is not back after a repair",
                  "Mark the case as repaired, and let the watch check it");
    }
    std::vector<std::pair<std::string, double>> offsets;
    if (const std::string obstacle = measure_offsets(*model, offsets); !obstacle.empty())
      return answering_.refusal(obstacle);
    after_ = line_model(answering_.before().model());
    origin_ = "New offset for " + stored_.sensor();
    return commit(
        "Took a new offset for the replaced part.", "The part's new level is taken as normal.", [&](const Step& step) {
          for (const auto& [sensor, value] : offsets) {
            handler_.state_store.db().run("INSERT INTO offsets VALUES (?, ?, ?, ?, ?, ?, 1)",
                                          {step.asset, std::to_string(step.number), std::to_string(step.next_version),
                                           std::to_string(stored_.life.repaired_at), sensor, fmt::format("{}", value)});
          }
          return repaired(step);
        });
  }

 private:
  /// Gives null where the asset's model is no longer of a series.
  const DetectorModel* series_model() {
    return answering_.before().abilities.has_cases ? fitted_in<DetectionModel>(*answering_.before().model()) : nullptr;
  }

  CaseLife repaired(const Step& step) const {
    CaseLife life = confirmed(stored_, step, answer_.name);
    life.repair = kChecking;
    life.hold = stored_.extent;
    life.hold->rows = 0;
    return life;
  }

  /// Gives the extent up to which later cases stay quiet, and notes what that silences.
  std::optional<CaseExtent> lesson_for(const DetectorModel& model, std::string& outcome) {
    CaseExtent lesson = stored_.extent;
    lesson.rows = most_rows_after(lesson.rows);
    const bool is_measured = lesson.kind == CaseKind::fault && lesson.limit == CaseExtent::Limit::far &&
                             !lesson.is_beyond_limit() && lesson.sensors.front().peak.furthest() > 0;
    if (!is_measured && lesson.symptom != Symptom::stuck) {
      outcome += " Later cases like it will still be raised.";
      return std::nullopt;
    }
    Silenced silenced{lesson_sentences(lesson, model)};
    for (const StoredCase& other : find_cases(handler_.state_store, {.asset = stored_.asset()})) {
      if (other.id() == stored_.id() || growth_of(other.extent, lesson) != Growth::none) continue;
      if (other.life.status == kFault) {
        outcome +=
            fmt::format(" Later cases like it will still be raised, since the confirmed fault '{}' went no further.",
                        other.life.name.empty() ? other.id() : other.life.name);
        return std::nullopt;
      }
      silenced.add(other);
    }
    answering_.silenced = std::move(silenced);
    outcome += " Later cases like it stay quiet, unless they go further or last longer.";
    return lesson;
  }

  /// Takes this answer, which contradicts the case's, from each of the case's events.
  void take_back_events(std::string_view answer) {
    after_ = line_model(answering_.before().model());
    for (StoredEvent& event : events_of_case(handler_.state_store, stored_.id())) {
      if (event.answer != answer) continue;
      event.answer.clear();
      event.name.clear();
      events_.push_back(std::move(event));
    }
  }

  /// The strongest event stands for the case in the promotion test, and teaches the model the fault's name.
  void confirm_events() {
    take_back_events(kFalseAlarm);
    const std::string& name = answer_.name.empty() ? stored_.life.name : answer_.name;
    origin_ = "Confirmed: " + (name.empty() ? text_at(stored_.body, "/text") : name);
    const std::vector<StoredEvent> events = events_of_case(handler_.state_store, stored_.id());
    if (events.empty() || series_model() == nullptr) return;
    StoredEvent& strongest = events_.emplace_back(std::ranges::max(events, {}, [](const StoredEvent& event) {
      return std::pair(event.answer == kFault, event.body.value("peak_score", 0.0));
    }));
    strongest.answer = kFault;
    strongest.name = name;
    fault_rows_ = answering_.before().rows_of(answering_.asset, strongest);
    if (strongest.is_anomaly()) after_->teach(answering_.asset, strongest, answering_.has_fit_of(strongest));
  }

  /// Measures each sensor's gap since the repair. Says why no offset can be taken, or else gives an empty text.
  std::string measure_offsets(const DetectorModel& model, std::vector<std::pair<std::string, double>>& offsets) {
    const StateStore& state_store = handler_.state_store;
    ChartQuery query{stored_.life.repaired_at + RepairCheck::settling_rows(model),
                     stored_rows(state_store, stored_.asset()) - 1};
    for (const CaseExtent::Sensor& sensor : stored_.extent.sensors) query.sensors.push_back(sensor.name);
    const Json chart = chart_json(state_store, stored_.asset(), query);
    const data::NameIndex names = data::NameIndex::of(model.schema.columns);
    const ExpectedValues& values = *model.baseline->values;
    std::size_t running = 0;
    for (std::size_t i = 0; i < list_at(chart, "/rows").size(); ++i)
      running += chart["rows"][i].get<std::size_t>() - chart["stopped"][i].get<std::size_t>();
    if (running < RepairCheck::checked_rows(model)) return "The machine has not run for long enough since the repair.";
    for (const Json& line : chart["columns"]) {
      const std::optional<std::size_t> column = names.find(text_at(line, "/name"));
      if (!column) continue;
      const std::optional<std::size_t> sensor = values.sensor_of(*column);
      std::vector<double> gaps;
      gaps.reserve(line["actual"].size());
      for (std::size_t i = 0; i < line["actual"].size(); ++i)
        gaps.push_back(line["actual"][i].get<double>() - line["expected"][i].get<double>());
      gaps = readings(gaps);
      if (!sensor || gaps.size() < 2) continue;
      const ColumnSpec& spec = model.schema.columns[*column];
      const double gap = moments(gaps).mean;
      const double change =
          moments(std::span(gaps).last(gaps.size() / 2)).mean - moments(std::span(gaps).first(gaps.size() / 2)).mean;
      if (std::abs(change) > kSteadyShift * values.smallest_shift(*sensor)) {
        return fmt::format("{} has moved by {} since the repair, so its level is not steady.", spec.name,
                           difference_text(std::abs(change), spec));
      }
      if (std::abs(gap) < kLeastOffset * values.smallest_shift(*sensor)) continue;
      offsets.emplace_back(spec.name, gap);
      answering_.silenced.sentences.push_back(fmt::format("{} is from now on expected to read {} {}.", spec.name,
                                                          difference_text(std::abs(gap), spec),
                                                          gap > 0 ? "higher" : "lower"));
    }
    return offsets.empty() ? "No sensor of the case lies clearly off its expected value since the repair." : "";
  }

  Json commit(const std::string& record, const std::string& outcome, const std::function<CaseLife(const Step&)>& life) {
    if (handler_.is_preview) {
      Json preview = answering_.preview(outcome);
      preview["extent"] = compact(stored_.extent.json());
      return preview;
    }
    const StateStore& state_store = handler_.state_store;
    Json result = answering_.commit(record, outcome, [&](const Step& step) {
      if (case_with_id(state_store, stored_.id()).step != stored_.step) refuse_as_answered(state_store, stored_.id());
      for (const StoredEvent& event : events_) set_answer(state_store, step, event);
      if (!fault_rows_.empty()) keep_rows_of(state_store, events_.back(), fault_rows_);
      set_life(state_store, step, stored_.id(), life(step));
      if (after_) answering_.add_version_if_changed(*after_, origin_);
    });
    if (handler_.experience && !fault_rows_.empty())
      answering_.before().record_outcomes(answering_.asset, *handler_.experience);
    result["case"] = case_with_id(state_store, stored_.id()).shown();
    return result;
  }

  const FeedbackHandler& handler_;
  const StoredCase stored_;
  const Answer& answer_;
  Answering answering_{handler_, stored_.asset(), answer_.action, answer_.note};
  std::vector<StoredEvent> events_;   // with their new answers
  std::string fault_rows_;            // of the last of those, if it is confirmed
  std::unique_ptr<LineModel> after_;  // null for an answer that cannot change the model
  std::string origin_;                // of the version that it would be
};

}  // namespace

Json FeedbackHandler::answer_case(const std::string& id, const Answer& answer) const {
  static const std::map<std::string_view, Json (CaseAnswer::*)()> actions{
      {kAcknowledge, &CaseAnswer::acknowledge}, {kShelve, &CaseAnswer::shelve},
      {kFalseAlarm, &CaseAnswer::dismiss},      {kFault, &CaseAnswer::confirm},
      {kRepaired, &CaseAnswer::note_repair},    {kNewOffset, &CaseAnswer::take_offset}};
  end_shelving(state_store);
  StoredCase stored = case_with_id(state_store, id);
  const bool needs_repair = answer.action == kNewOffset && stored.life.repair.empty();  // which has its own error
  if (answer.seen ? *answer.seen != stored.step : !follows_on(stored.life, answer.action) && !needs_repair)
    refuse_as_answered(state_store, id);
  if (!answer.extent.empty() && (answer.action == kFalseAlarm || answer.action == kShelve))
    require_no_worse(stored, answer.extent);
  return (CaseAnswer(*this, std::move(stored), answer).*actions.at(answer.action))();
}

}  // namespace andon::line
