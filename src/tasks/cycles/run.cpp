#include <fmt/core.h>

#include <algorithm>

#include "agents/healthy_range.hpp"
#include "agents/phases.hpp"
#include "core/text.hpp"
#include "engine/curve_trainer.hpp"
#include "report/words.hpp"
#include "tasks/cycles/task.hpp"
#include "tasks/session_result.hpp"

namespace andon {
namespace {

constexpr std::size_t kMostLearntCycles = 4000;
constexpr std::size_t kOutsideRows = 4096;
constexpr std::size_t kLeastCycleRows = 4;
constexpr std::size_t kCyclesInRun = 5;  // that share a fold
constexpr double kLeastAtEdge = 0.98;    // of the shortest other cycle's rows
constexpr double kStrayShare = 0.02;     // of good cycles, from which steps out of order are no fault
constexpr std::size_t kNamedCycles = 5;

void cut_all(const Table& rows, CycleCutter cutter, const CycleCutter::Take& take) {
  cutter.push(rows, take);
  if (const std::optional<Cycle> last = cutter.in_hand(Lull::input_ended)) take(*last);
}

class CycleRun final : public Phases {
 public:
  using Phases::Phases;

 private:
  bool is_vouched_for() const { return request_.test || request_.healthy; }
  bool is_healthy(const Cycle& cycle) const {
    const auto first = std::ranges::lower_bound(healthy_rows_, cycle.first_place);
    return static_cast<std::size_t>(std::ranges::upper_bound(healthy_rows_, cycle.last_place) - first) ==
           cycle.last_place - cycle.first_place + 1;
  }

  void read() override {
    read_data();
    healthy_rows_ = healthy_rows(request_, data_, ctx_);
    read_test();
    model_ = {.schema = data_.schema,
              .cutting = cutting_for(request_.cycles, data_),
              .false_alarm_rate = request_.alarm_rate()};
    cut_all(data_, CycleCutter(model_.cutting, SIZE_MAX, kOutsideRows), [&](const Cycle& cycle) {
      if (!cycle.is_outside && !cycle.goes_on && is_healthy(cycle)) history_.push_back(cycle);
    });
    std::size_t shortest = SIZE_MAX;
    for (const Cycle& cycle : history_) shortest = std::min(shortest, cycle.may_be_cut ? SIZE_MAX : cycle.rows());
    std::erase_if(history_, [&](const Cycle& cycle) {
      return cycle.may_be_cut && shortest != SIZE_MAX &&
             static_cast<double>(cycle.rows()) < kLeastAtEdge * static_cast<double>(shortest);
    });
    require_enough(history_.size());
    const auto short_ones =
        std::ranges::count_if(history_, [](const Cycle& cycle) { return cycle.rows() < kLeastCycleRows; });
    if (2 * short_ones > std::ssize(history_)) {
      throw Error(ErrorCode::bad_data,
                  fmt::format("{}: most cycles have fewer than {} rows", request_.data, kLeastCycleRows),
                  "The rows of a cycle must follow each other, and each must have its id. Split several machines with "
                  "--group-by");
    }
    std::size_t place = 0;
    std::erase_if(history_, [&, stride = (history_.size() - 1) / kMostLearntCycles + 1](const Cycle&) {
      return place++ % stride != 0;
    });
  }

  void require_enough(std::size_t count) const {
    if (count >= kLeastCurveItems) return;
    throw Error(ErrorCode::bad_data,
                fmt::format("{} has only {} to learn from", request_.data, counted(count, "whole cycle")),
                fmt::format("{}, and give at least {}; some hundreds give a reliable threshold",
                            request_.healthy ? "--healthy counts rows. Check that" : "Check how the cycles are cut",
                            kLeastCurveItems));
  }

  void measure() override {
    ctx_.progress("Aligning");
    std::vector<UnusedColumn> unused;
    const Alignment& alignment = model_.alignment =
        learn_alignment(history_, model_.schema, model_.cutting, request_, unused);
    for (const UnusedColumn& column : unused)
      ctx_.warn(fmt::format("'{}' is not used: it is {}.", shortened(column.name), column.reason));
    const auto lacks_readings = [&](const Cycle& cycle) {
      return alignment.missing_sensor(cycle) || !alignment.is_timed(cycle);
    };
    if (const std::size_t count = std::erase_if(history_, lacks_readings); count > 0)
      ctx_.warn(fmt::format("Andon does not learn from {} with too few readings.", counted(count, "cycle")));
    require_enough(history_.size());
    curves_.resize(history_.size());
    parallel_each(ctx_, history_.size(), [&](std::size_t i) { curves_[i] = alignment.curves_of(history_[i]); });

    brief_.profile = {.kind = Kind::cycle,
                      .kind_reason = "the rows are cut into cycles",
                      .task_type = std::string(is_vouched_for() ? kOneClass : kUnsupervised),
                      .rows = history_.size()};
    complete_brief(history_.size());
    constexpr double kPhasesPricedIn = 4;  // by the features' own costs
    brief_.fitting.cols = static_cast<double>(alignment.sensors.size()) *
                          std::max(1.0, static_cast<double>(alignment.phases()) / kPhasesPricedIn);
    brief_.scored_rows *= static_cast<double>(history_.size()) / static_cast<double>(healthy_rows_.size());
  }

  void control() override {
    CurveTrainer trainer(curves_, model_.alignment.shape(), kCyclesInRun, is_vouched_for());
    result_.attempts = executor().execute(result_.candidates, brief_, trainer, ctx_);
    fitted_ = std::move(trainer).finish();
    model_.detector = fitted_.detector;
    model_.good = describe_good(curves_, fitted_.is_kept);
    learn_pauses();
    std::vector<std::string> odd;
    std::vector<std::string> doubtful;
    double strays = 0;
    for (std::size_t i = 0; i < history_.size(); ++i) {
      if (!fitted_.is_kept[i]) odd.push_back(shortened(history_[i].id));
      if (fitted_.is_kept[i] && fitted_.is_doubtful[i]) doubtful.push_back(shortened(history_[i].id));
      if (fitted_.is_kept[i] && model_.alignment.stray_step(history_[i])) ++strays;
    }
    model_.good.has_stray_steps = strays >= kStrayShare * static_cast<double>(history_.size());
    if (!is_vouched_for()) {
      ctx_.warn(
          fmt::format("No cycles were named healthy, so Andon set aside {} that stood out and took the rest as good. "
                      "--healthy or --test gives a surer result.",
                      counted(odd.size(), "cycle")));
    } else if (!odd.empty()) {
      ctx_.warn(fmt::format("Andon does not learn from {} far unlike the others: {}.", counted(odd.size(), "cycle"),
                            quoted_list(odd, kNamedCycles)));
    }
    if (!doubtful.empty()) {
      ctx_.warn(
          fmt::format("{} of the history are far unlike the others, and too many to be glitches: {}. Faults like them "
                      "will pass. If they are bad, leave them out.",
                      counted(doubtful.size(), "cycle"), quoted_list(doubtful, kNamedCycles)));
    }
    warn_of_rough_rate(model_.false_alarm_rate, model_.detector.independent_items, ctx_);
  }

  void learn_pauses() {
    std::size_t busy = 0;
    cut_all(data_, CycleSession(model_).cutter(), [&](const Cycle& cycle) {
      if (!cycle.is_outside) busy = 0;
      if (cycle.is_outside && cycle.first_place > 0 && is_healthy(cycle) && model_.is_busy(cycle))
        model_.good.busy_stretches = std::max(model_.good.busy_stretches, ++busy);
    });
  }

  /// A cycle that was learnt from is judged by the fit that did not see it.
  const CurveDetector& detector_for(const Cycle& cycle) const {
    const auto learnt = std::ranges::lower_bound(history_, cycle.first_place, {}, &Cycle::first_place);
    if (test_ || learnt == history_.end() || learnt->first_place != cycle.first_place) return model_.detector;
    return fitted_.without_fold[fitted_.folds[static_cast<std::size_t>(learnt - history_.begin())]];
  }

  void score() override {
    const Table& rows = test_ ? *test_ : data_;
    CycleSession session(model_);
    Output output = ItemFindings::outputs(Kind::cycle);
    std::vector<std::int8_t> labels;
    cut_all(rows, session.cutter(), [&](const Cycle& cycle) {
      if (request_.healthy && is_healthy(cycle)) return;
      ctx_.progress("Scoring", static_cast<double>(cycle.first_place) / static_cast<double>(rows.rows()));
      session.add(cycle, detector_for(cycle), output, ctx_);
      if (rows.labels.empty()) return;
      labels.resize(output.tables.front().size,
                    std::ranges::max(std::span(rows.labels).first(cycle.last_place + 1).subspan(cycle.first_place)));
    });
    ScoreResult scored{.sources = {result_.sources.back()}};
    session.conclude(scored, output, ctx_);
    if (!labels.empty()) result_.metrics = andon::measure(scores_in(output), labels);
    result_.scored.schema = model_.schema;
    take_session_result(result_, cycle_task_model(model_), std::move(output), scored, learnt_from());
  }

  std::string learnt_from() const {
    const Alignment& alignment = model_.alignment;
    const std::string aligned = alignment.step_column
                                    ? fmt::format("aligned by the {} in '{}'", counted(alignment.phases(), "step"),
                                                  shortened(model_.schema.columns[*alignment.step_column].name))
                                : alignment.phases() > 1 ? "aligned by their shapes"
                                                         : "of about one length";
    return fmt::format(
        "Andon learnt from {} of {}, {}. A usual one lasts {}.", counted(history_.size(), "cycle"),
        counted(alignment.sensors.size(), "sensor"), aligned,
        report::with_unit(report::figure(model_.good.usual), model_.unit_of({.channel = alignment.sensors.size()})));
  }

  CycleModel model_;
  std::vector<std::size_t> healthy_rows_;
  std::vector<Cycle> history_;
  std::vector<Curves> curves_;  // of the history
  FittedCurves fitted_;
};

}  // namespace

RunResult run_cycles(const RunRequest& request, const Context& ctx) {
  if (request.cycles.cycle && request.cycles.trigger)
    throw Error(ErrorCode::bad_usage, "--cycle and --trigger both say where a cycle starts", "Give one of them");
  if (request.kind.value_or(Kind::series) != Kind::series)
    throw Error(ErrorCode::bad_usage, "Cycles are cut from rows in time order, and do not go with this --kind",
                "Leave it out");
  RunRequest own = request;
  own.read.has_cycles = true;
  own.read.id = request.cycles.cycle;
  RunResult result = CycleRun(own, ctx).perform();
  result.read = request.read;
  return result;
}

}  // namespace andon
