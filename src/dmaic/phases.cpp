#include "dmaic/phases.hpp"

#include <fmt/core.h>

#include <chrono>

#include "core/text.hpp"
#include "methods/catalogue.hpp"
#include "methods/neural/module.hpp"

namespace andon {

RunResult Phases::perform() && {
  const Agents& agents = request_.agents;
  phase("read", nullptr, &Phases::read);
  phase("measure", agents.inspector.get(), &Phases::measure);
  if (agents.consultant) phase("define", agents.consultant.get(), &Phases::define);
  if (plans_given()) {
    phase("analyze", nullptr, &Phases::take_given_plans);
  } else {
    phase("analyze", agents.strategist.get(), &Phases::analyze);
    phase("improve", agents.judge.get(), &Phases::improve);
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

void Phases::analyze() { plans_ = request_.agents.strategist->propose(brief_, ctx_); }
void Phases::improve() { result_.candidates = request_.agents.judge->rank(plans_, brief_, ctx_); }

void Phases::plan() {
  analyze();
  improve();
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
    result_.candidates.push_back({plan, 0, seconds, true, "Asked for by the user."});
  }
  if (total > brief_.budget_seconds) {
    throw Error(ErrorCode::bad_plan,
                fmt::format("The plan would take an estimated {:.3g} s, and the budget is {:.3g} s", total,
                            brief_.budget_seconds),
                "Raise --budget, or choose a cheaper plan");
  }
}

}  // namespace andon
