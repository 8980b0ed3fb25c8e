#include "tasks/cycles/task.hpp"

#include <algorithm>

#include "engine/model_file.hpp"
#include "report/item_sections.hpp"
#include "report/json_parts.hpp"
#include "report/words.hpp"

namespace andon {
namespace {

constexpr std::size_t kShownCycles = 3;
constexpr std::size_t kLongestCycle = 10;  // times the longest good one, so that a stuck id or trigger does not hide it

class CycleTaskModel final : public FittedModel<CycleModel, CycleTaskModel> {
 public:
  using FittedModel::FittedModel;

  Kind kind() const override { return Kind::cycle; }
  const Schema& inputs() const override { return fitted().schema; }
  double time_step() const override {
    return fitted().alignment.timing == Alignment::Timing::dates ? fitted().alignment.row_time : 0;
  }
  Output outputs() const override { return ItemFindings::outputs(kind()); }
  std::unique_ptr<Session> start() const override { return std::make_unique<CycleSession>(fitted()); }

  Json settings() const override {
    const CycleModel& model = fitted();
    const Alignment& alignment = model.alignment;
    Json json = report::settings_json(
        kind(), model.false_alarm_rate,
        report::list(model.detector.members, [](const CurveMember& member) { return Json(member.plan); }));
    json["cycles"] = {
        {"sensors", report::list(alignment.sensors,
                                 [&](const CycleSensor& sensor) { return inputs().columns[sensor.column].name; })},
        {"step_column", alignment.step_column ? Json(inputs().columns[*alignment.step_column].name) : Json()},
        {"phases", alignment.phases()},
        {"is_warped", alignment.reference.rows() > 0},
        {"usual_duration", model.good.usual}};
    return json;
  }
};

}  // namespace

CycleSession::CycleSession(const CycleModel& model)
    : model_(model), findings_(Kind::cycle, model.false_alarm_rate, model.detector.independent_items) {}

CycleCutter CycleSession::cutter() const {
  return {model_.cutting, kLongestCycle * model_.good.most_rows, model_.good.most_rows};
}

void CycleSession::push(const Table& rows, OutputSink& sink, const Context& ctx) {
  cutter_.push(rows, [&](const Cycle& cycle) { add(cycle, model_.detector, sink, ctx); });
}

/// The first part of a good cycle would alarm, so after a brief pause only one that looks whole is taken.
void CycleSession::flush(Lull lull, OutputSink& sink, const Context& ctx) {
  const std::optional<Cycle> cycle = cutter_.in_hand(lull);
  if (!cycle) return;
  if (lull == Lull::brief_pause) {
    const JudgedCycle trial = model_.judge(*cycle, model_.detector, ctx);
    if (findings_.alarms(trial.item) && (trial.item.is_diagnosed || !model_.ends_as_usual(trial.curves))) return;
  }
  cutter_.mark_taken();
  add(*cycle, model_.detector, sink, ctx);
}

/// A dead trigger, id or step would else hide every later cycle. An input may also start in the middle of one.
void CycleSession::add_outside(const Cycle& outside, OutputSink& sink) {
  if (outside.first_place == 0) return;
  if (!model_.is_busy(outside) || ++busy_stretches_ <= 2 * model_.good.busy_stretches) return;
  JudgedItem item{outside.first_row, outside.id, NAN, "no cycle",
                  "the machine seems to work, but nothing marks a cycle"};
  findings_.add(item, sink);
}

void CycleSession::add(const Cycle& cycle, const CurveDetector& detector, OutputSink& sink, const Context& ctx) {
  if (cycle.is_outside) return add_outside(cycle, sink);
  busy_stretches_ = 0;
  JudgedCycle judged = model_.judge(cycle, detector, ctx);
  findings_.add(judged.item, sink);
  if (!judged.item.is_judged()) return;
  const auto same = std::ranges::find(shown_, judged.item.cause, [](const JudgedCycle& own) { return own.item.cause; });
  if (same == shown_.end()) {
    shown_.push_back(std::move(judged));
  } else if (judged.item.score > same->item.score) {
    *same = std::move(judged);
  }
  std::ranges::stable_sort(shown_, std::greater(), [](const JudgedCycle& own) { return own.item.score; });
  while (shown_.size() > kShownCycles || (shown_.size() > 1 && !findings_.alarms(shown_.back().item)))
    shown_.pop_back();
}

void CycleSession::conclude(ScoreResult& result, OutputSink& sink, const Context& /*ctx*/) {
  std::vector<std::string> doubts;
  if (findings_.verdict().rows == 0) {
    sink.write(ItemFindings::outputs(Kind::cycle).tables.front());
    doubts.emplace_back("The rows hold no cycle.");
  }
  findings_.write_cases(model_.schema, sink);
  report::TaskSections sections = report::conclude_items(findings_, std::move(doubts), result);
  if (!shown_.empty()) sections.add({{"cycles", "Cycles"}}, report::cycles_section(model_, shown_));
  report::add_trend_and_alarms(
      sections, findings_, &model_.detector, [&](const FeatureValue& measured) -> report::FeatureAxis {
        const std::string unit = model_.unit_of(measured.feature);
        return {report::capitalised(model_.name_of(measured.feature)) + (unit.empty() ? "" : ", in " + unit),
                [](float value) { return value; }};
      });
  result.sections = std::make_shared<report::TaskSections>(std::move(sections));
  findings_.restart();
  shown_.clear();
}

void CycleSession::save(Writer& out) const {
  cutter_.save(out.child("cutter"));
  out.count("busy_stretches", busy_stretches_);
  findings_.save(out.child("findings"));
}

void CycleSession::load(const Reader& in) {
  cutter_.load(in.child("cutter"), model_.schema.columns.size());
  busy_stretches_ = in.count("busy_stretches");
  findings_.load(in.child("findings"));
}

ModelPtr cycle_task_model(CycleModel model) { return CycleTaskModel::of(std::move(model)); }

const Task& cycles_task() {
  static const Task task{.name = "cycles",
                         .subject = "cycles",
                         .advice = "Leave it out",
                         .kind = Kind::cycle,
                         .takes =
                             [](const RunRequest& request) {
                               return request.cycles.cycle || request.cycles.trigger || request.cycles.step;
                             },
                         .run = run_cycles,
                         .saved = [](const Reader& in) { return saved_kind(in) == Kind::cycle; },
                         .load = [](const Reader& in, const NeuralOptions& /*options*/,
                                    const Context& /*ctx*/) { return cycle_task_model(cycle_model_in(in)); }};
  return task;
}

}  // namespace andon
