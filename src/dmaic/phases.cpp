#include "dmaic/phases.hpp"

#include <fmt/core.h>

#include <chrono>

#include "core/text.hpp"
#include "dmaic/judge/experience_store.hpp"
#include "dmaic/judge/figures.hpp"
#include "dmaic/judge/shortlist.hpp"
#include "methods/catalogue.hpp"
#include "methods/neural/module.hpp"

namespace andon {

void Phases::study() {
  const Agents& agents = request_.agents;
  phase("read", nullptr, &Phases::read);
  phase("measure", agents.inspector.get(), &Phases::measure);
  brief_.profile.figures = figures_of(brief_.profile);
  if (agents.consultant) phase("define", agents.consultant.get(), &Phases::define);
}

RunResult Phases::perform() && {
  const Agents& agents = request_.agents;
  study();
  if (plans_given()) {
    phase("analyze", nullptr, &Phases::take_given_plans);
  } else {
    phase("analyze", agents.strategist.get(), &Phases::analyze);
    phase("improve", &judge(), &Phases::improve);
  }
  phase("control", agents.executor.get(), &Phases::control);
  phase("score", nullptr, &Phases::score);
  result_.task = request_.task;
  result_.seed = ctx_.seed;
  result_.false_alarm_rate = request_.false_alarm_rate;
  result_.profile = std::move(brief_.profile);
  return std::move(result_);
}

void Phases::phase(const char* name, const Agent* agent, void (Phases::*work)()) {
  const auto start = std::chrono::steady_clock::now();
  result_.phases.push_back({name, agent == nullptr ? "" : agent->name()});
  (this->*work)();
  result_.phases.back().seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void Phases::read_data() {
  ReadOptions options = request_.read;
  options.named_columns_required = !request_.test;
  Dataset dataset = read_table(request_.data, options, ctx_);
  data_ = std::move(dataset.table);
  target_names_ = std::move(dataset.target_names);
  result_.sources.push_back(std::move(dataset.source));
}

void Phases::read_test() {
  if (!request_.test) return;

  Dataset dataset = read_table(*request_.test, data_.schema, request_.read, ctx_);
  test_ = std::move(dataset.table);
  result_.sources.push_back(std::move(dataset.source));
}

void Phases::complete_brief(std::size_t fitting_rows) {
  auto [keywords, from_memory] = memory_.keywords(*request_.agents.inspector, data_.schema);
  brief_.profile.keywords = std::move(keywords);
  result_.phases.back().from_memory = from_memory;

  const bool has_module = has_neural_module();
  for (const Method& method : every_method()) {
    if (method.deep && !has_module) brief_.unusable.emplace_back(method.name);
  }
  brief_.task = request_.task;
  brief_.fitting = {static_cast<double>(fitting_rows), static_cast<double>(data_.values.size())};
  brief_.scored_rows = static_cast<double>(test_ ? test_->rows() : data_.rows());
  brief_.budget_seconds = request_.budget_seconds.value_or(60 * (1 + brief_.scored_rows / 1e6));
  brief_.shortlist = request_.top.value_or(brief_.profile.kind == Kind::graph ? 1 : 3);
}

void Phases::define() {
  auto [sop, from_memory] = memory_.advise(*request_.agents.consultant, request_.task, brief_.profile);
  result_.sop = brief_.sop = std::move(sop);
  result_.phases.back().from_memory = from_memory;
  if (!trim(request_.task).empty() && !brief_.sop.matches_task && brief_.profile.detects()) {
    ctx_.warn(
        "No knowledge card matches the task, so the plans follow general advice. Naming the equipment in English "
        "may find one.");
  }
}

const Judge& Phases::judge() const {
  static const std::shared_ptr<const Judge> by_advice = sop_judge();
  return brief_.profile.detects() || !request_.agents.judge->needs_experience() ? *request_.agents.judge : *by_advice;
}

void Phases::analyze() { plans_ = request_.agents.strategist->propose(brief_, ctx_); }
void Phases::improve() { result_.candidates = judge().rank(plans_, brief_, ctx_); }

void Phases::plan() {
  analyze();
  improve();
}

void Phases::compare_with_labels(std::span<const std::int8_t> labels, MatrixView member_scores) {
  if (labels.empty()) return;
  result_.metrics = andon::measure(result_.scores, labels);
  if (member_scores.cols == 1) result_.plan_metrics = {*result_.metrics};
  Scores alone = result_.scores;
  const double threshold = threshold_for(request_.false_alarm_rate);
  for (std::size_t m = result_.plan_metrics.size(); m < member_scores.cols; ++m) {
    for (std::size_t i = 0; i < alone.size(); ++i) {
      if (alone.judged(i)) alone.alarm[i] = (alone.score[i] = member_scores(i, m)) < threshold ? 0 : 1;
    }
    result_.plan_metrics.push_back(andon::measure(alone, labels));
  }
  if (request_.experience && result_.metrics->auroc) remember_outcome(labels);
}

void Phases::remember_outcome(std::span<const std::int8_t> labels) const try {
  Experience outcome{.inputs = inputs_digest(result_.sources, brief_.profile, labels),
                     .seed = ctx_.seed,
                     .false_alarm_rate = request_.false_alarm_rate,
                     .brief = brief_};
  outcome.brief.candidates = 0;
  outcome.name = outcome.group = default_name(request_.data, outcome);
  auto metrics = result_.plan_metrics.begin();
  for (const Attempt& attempt : result_.attempts) {
    if (attempt.outcome != "fitted") continue;
    const Metrics& reached = *metrics++;
    if (!reached.auroc || outcome.has(attempt.plan)) continue;
    outcome.records.push_back({attempt.plan, false, *reached.auroc, reached.auprc.value_or(0),
                               reached.false_alarm_rate.value_or(0),
                               estimated_seconds(attempt.plan, brief_.fitting, brief_.scored_rows)});
  }
  remember(std::move(outcome), request_.experience.value_or(""), ctx_);
} catch (const Error& error) {
  ctx_.warn(fmt::format("This run was not added to your experience. {}", error.what()));
}

void Phases::take_given_plans() {
  const Role last = brief_.profile.role();
  plans_ = request_.plans;
  if (request_.method) {
    plans_.push_back(within_seconds(plan_around(method_named(*request_.method, last), brief_.profile),
                                    brief_.budget_seconds, brief_));
  }
  double total = 0;
  for (const Plan& given : plans_) {
    const Plan plan = validated(given, brief_.profile.kind, last);
    const double seconds = estimated_seconds(plan, brief_.fitting, brief_.scored_rows);
    total += seconds - shared_seconds(plan, result_.candidates, brief_);
    result_.candidates.push_back(
        {.plan = plan, .estimated_seconds = seconds, .chosen = true, .why = "Asked for by the user."});
  }
  if (total > brief_.budget_seconds) {
    throw Error(ErrorCode::bad_plan,
                fmt::format("The plan would take an estimated {:.3g} s, and the budget is {:.3g} s", total,
                            brief_.budget_seconds),
                "Raise --budget, or choose a cheaper plan");
  }
}

}  // namespace andon
