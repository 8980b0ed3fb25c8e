#include "agents/phases.hpp"

#include <fmt/core.h>

#include <chrono>
#include <utility>

#include "agents/judge/experience_store.hpp"
#include "agents/judge/shortlist.hpp"
#include "agents/llm/model_agents.hpp"
#include "core/text.hpp"
#include "methods/catalogue.hpp"
#include "methods/generated/script.hpp"
#include "methods/neural/module.hpp"

namespace andon {

namespace {

const ModelAgents& models_of(const RunRequest& request) {
  static const ModelAgents none;
  return request.models ? *request.models : none;
}

/// A recording must hold every call, and a replay must make them all.
bool is_taped(const ModelAgents& models) { return models.client && models.client->tape().in_use(); }

}  // namespace

bool asks_for_invention(const RunRequest& request) {
  return request.method && models_of(request).options.allow_generated_code && find_method(*request.method) == nullptr;
}

Phases::Phases(const RunRequest& request, const Context& caller)
    : request_(request),
      ctx_(recording_warnings(caller, result_.warnings)),
      models_(models_of(request)),
      memory_(is_taped(models_) ? std::nullopt : request.memory, ctx_),
      record_(std::make_shared<ModelRecord>()) {}

template <class Role, class Ask>
auto Phases::by_model(const char* role, const std::shared_ptr<const Role>& agent, Ask ask)
    -> std::optional<decltype(ask(*agent))> {
  if (!agent) return {};
  try {
    auto answer = ask(*agent);
    result_.phases.back().agent = agent->name();
    result_.phases.back().by_model = true;
    return answer;
  } catch (const ServiceError& failure) {
    ctx_.warn(handover(role, failure));
    return {};
  }
}

const Executor& Phases::executor() const {
  const bool by_model = models_.executor && (models_.options.own_plans_only || plans_given());
  return by_model ? *models_.executor : *request_.agents.executor;
}

std::map<std::string, std::string> Phases::meanings() const {
  return models_.options.own_plans_only ? insight_.meanings : std::map<std::string, std::string>();
}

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
  if (!fits_plans()) {
    if (plans_given()) throw Error(ErrorCode::bad_usage, "There is no healthy data to fit a plan on", "Leave it out");
  } else if (request_.shared && request_.shared->kind == brief_.profile.kind) {
    phase("analyze", nullptr, &Phases::take_shared_plans);
  } else if (plans_given()) {
    phase("analyze", nullptr, &Phases::take_given_plans);
  } else {
    phase("analyze", agents.strategist.get(), &Phases::analyze);
    phase("improve", &judge(), &Phases::improve);
  }
  phase("control", &executor(), &Phases::control);
  phase("score", nullptr, &Phases::score);
  result_.task = request_.task;
  result_.read = request_.read;
  result_.seed = ctx_.seed;
  result_.false_alarm_rate = request_.alarm_rate();
  result_.profile = std::move(brief_.profile);
  result_.profile.keywords = insight_.keywords;
  for (ColumnProfile& column : result_.profile.columns) {
    if (insight_.meanings.contains(column.name)) column.meaning = insight_.meanings[column.name];
  }
  if (models_.client) phase("account", nullptr, &Phases::record_models);
  return std::move(result_);
}

void Phases::record_models() {
  if (result_.ran_generated_code())
    ctx_.warn("These scores come from code that a language model wrote, so no model is saved.");
  try {
    if (models_.reporter) record_->account = models_.reporter->explain(result_, ctx_);
  } catch (const ServiceError& failure) {
    ctx_.warn(fmt::format("The report goes without the language model's account. {}", failure.what()));
  }
  try {
    models_.client->tape().save();
  } catch (const Error& error) {
    ctx_.warn(fmt::format("The recording was not saved. {}", error.what()));
  }
  record_->exchanges = models_.client->exchanges();
  record_->replayed = models_.client->tape().replays();
  record_->shared_samples = models_.options.share_samples;
  result_.llm = record_;
}

void Phases::phase(const char* name, const Agent* agent, void (Phases::*work)()) {
  const auto start = std::chrono::steady_clock::now();
  if (request_.on_phase) request_.on_phase(name);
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
  const auto inspect = [&](const Inspector& inspector) {
    return memory_.inspect(inspector, request_.task, brief_.profile, data_);
  };
  auto modelled = by_model("Inspector", models_.inspector, inspect);
  const auto embedded = inspect(*request_.agents.inspector);
  brief_.profile.keywords = embedded.answer.keywords;
  auto [insight, from_memory] = std::move(modelled).value_or(embedded);
  insight_ = std::move(insight);
  result_.phases.back().from_memory = from_memory;

  const bool has_module = has_neural_module();
  for (const Method& method : every_method()) {
    if (method.deep && !has_module) brief_.unusable.emplace_back(method.name);
  }
  brief_.task = request_.task;
  brief_.fitting = {static_cast<double>(fitting_rows), static_cast<double>(data_.values.size())};
  brief_.scored_rows = static_cast<double>(test_ ? test_->rows() : data_.rows());
  brief_.budget_seconds = request_.budget_seconds.value_or(60 * (1 + brief_.scored_rows / 1e6));
  brief_.shortlist = request_.top.value_or(brief_.profile.kind == Kind::graph   ? 1
                                           : brief_.profile.kind == Kind::cycle ? 2
                                                                                : 3);
}

void Phases::define() {
  auto modelled = by_model("Consultant", models_.consultant, [&](const Consultant& consultant) {
    Profile explained = brief_.profile;
    explained.keywords = insight_.keywords;
    return memory_.advise(consultant, request_.task, explained);
  });
  const auto embedded = memory_.advise(*request_.agents.consultant, request_.task, brief_.profile);
  brief_.sop = embedded.answer;
  auto [sop, from_memory] = modelled.value_or(embedded);
  result_.sop = std::move(sop);
  result_.phases.back().from_memory = from_memory;
  if (!trim(request_.task).empty() && !brief_.sop.matches_task && brief_.profile.detects() && !modelled) {
    ctx_.warn(
        "No knowledge card matches the task, so the plans follow general advice. Naming the equipment in English "
        "may find one.");
  }
}

const Judge& Phases::judge() const {
  static const std::shared_ptr<const Judge> by_advice = sop_judge();
  const bool has_experience = brief_.profile.detects() && !has_curves(brief_.profile.kind);
  return has_experience || !request_.agents.judge->needs_experience() ? *request_.agents.judge : *by_advice;
}

void Phases::draft_by_model() {
  drafts_ = by_model("Strategist", models_.strategist, [&](const ModelStrategist& strategist) {
              Brief told = brief_;
              told.sop = result_.sop.value_or(Sop());
              Drafts drafts = strategist.draft(told, ctx_);
              record_->drafts = drafts.tally;
              if (drafts.plans.empty()) throw ServiceError("None of its plans was valid.");
              return std::move(drafts.plans);
            }).value_or(std::vector<Plan>());
}

void Phases::analyze() {
  if (!drafts_) draft_by_model();
  std::erase_if(*drafts_,
                [&](const Plan& plan) { return std::ranges::count(brief_.unusable, plan.features.method) > 0; });
  const bool model_leads = models_.options.own_plans_only && !drafts_->empty();
  plans_ = model_leads ? *drafts_ : request_.agents.strategist->propose(brief_, ctx_);
  if (drafts_->empty()) return;
  const std::vector<Plan> pool = plan_pool(brief_);
  brief_.untried = *drafts_;
  std::erase_if(brief_.untried, [&](const Plan& plan) { return std::ranges::count(pool, plan) > 0; });
}

void Phases::improve() {
  result_.candidates = judge().rank(plans_, brief_, ctx_);
  if (!drafts_) return;
  add_model_reserves(*drafts_);
  for (Candidate& candidate : result_.candidates) candidate.by_model = std::ranges::count(*drafts_, candidate.plan) > 0;
}

/// Without labels, nothing shows that a model's plan is better than an embedded one. So it takes no place from those.
void Phases::add_model_reserves(std::span<const Plan> plans) {
  const auto is_new = [&](const Plan& plan) { return std::ranges::count(plans_, plan) == 0; };
  if (std::ranges::none_of(plans, is_new)) return;
  Context quiet = ctx_;
  quiet.on_warning = nullptr;
  for (Candidate& reserve : judge().rank(plans, brief_, quiet)) {
    if (!is_new(reserve.plan)) continue;
    reserve.why = std::exchange(reserve.chosen, false) ? "In reserve, and the judge's choice among the model's plans."
                                                       : "In reserve, behind the embedded plans.";
    result_.candidates.push_back(std::move(reserve));
  }
}

void Phases::retire_scripts(const Error& error) {
  std::vector<Candidate>& candidates = result_.candidates;
  std::erase_if(result_.attempts, [](const Attempt& attempt) { return attempt.outcome == "fitted"; });
  for (const Candidate& candidate : candidates) {
    if (candidate.chosen && candidate.plan.detector.invention)
      result_.attempts.push_back({candidate.plan, "failed", error.what()});
  }
  std::erase_if(candidates, [](const Candidate& candidate) { return candidate.plan.detector.invention != nullptr; });
  if (candidates.empty()) throw error;
  if (std::ranges::none_of(candidates, &Candidate::chosen)) choose_in_order(candidates, brief_, ctx_);
  ctx_.warn(
      "A generated script failed on the scored rows, so the run goes on without generated code. The audit trail has "
      "its trace.");
}

void Phases::plan() {
  analyze();
  improve();
}

void Phases::compare_with_labels(std::span<const std::int8_t> labels, MatrixView member_scores) {
  if (labels.empty()) return;
  result_.metrics = andon::measure(result_.scores, labels);
  result_.plan_metrics = member_scores.cols == 1
                             ? std::vector{*result_.metrics}
                             : measure_members(result_.scores, member_scores, labels, request_.alarm_rate());
  if (request_.experience && result_.metrics->auroc) remember_outcome(labels);
}

void Phases::remember_outcome(std::span<const std::int8_t> labels) const try {
  Experience outcome{.inputs = inputs_digest(result_.sources, brief_.profile, labels),
                     .seed = ctx_.seed,
                     .false_alarm_rate = request_.alarm_rate(),
                     .brief = brief_};
  outcome.brief.candidates = 0;
  outcome.name = outcome.group = default_name(request_.data, outcome);
  auto metrics = result_.plan_metrics.begin();
  for (const Attempt& attempt : result_.attempts) {
    if (attempt.outcome != "fitted") continue;
    const Metrics& reached = *metrics++;
    if (!reached.auroc || outcome.has(attempt.plan) || attempt.plan.detector.invention) continue;
    outcome.records.push_back(record_of(attempt.plan, reached, brief_));
  }
  remember(std::move(outcome), request_.experience.value_or(""), ctx_);
} catch (const Error& error) {
  ctx_.warn(fmt::format("This run was not added to your experience. {}", error.what()));
}

/// They kept the budget on the largest asset.
void Phases::take_shared_plans() {
  const std::string why =
      fmt::format("Chosen for the fleet, on its asset '{}'.", shortened(request_.shared->planned_on));
  for (const Plan& shared : request_.shared->plans) {
    const Plan plan = validated(shared, brief_.profile.kind, brief_.profile.role());
    result_.candidates.push_back({.plan = plan,
                                  .estimated_seconds = estimated_seconds(plan, brief_.fitting, brief_.scored_rows),
                                  .chosen = true,
                                  .why = why});
  }
}

void Phases::take_given_plans() {
  const Role last = brief_.profile.role();
  plans_ = request_.plans;
  if (asks_for_invention(request_)) {
    plans_.push_back(plan_around(generated_method(), brief_.profile));
    plans_.back().detector.invention = std::make_shared<Invention>(shortened(*request_.method, 200));
  } else if (request_.method) {
    plans_.push_back(within_seconds(plan_around(method_named(*request_.method, last), brief_.profile),
                                    brief_.budget_seconds, brief_));
    for (const auto& [name, value] : request_.method_params.values) plans_.back().detector.params.values[name] = value;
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
  if (!asks_for_invention(request_)) return;
  for (Candidate& reserve : judge().rank(request_.agents.strategist->propose(brief_, ctx_), brief_, ctx_)) {
    reserve.chosen = false;
    reserve.why = "In reserve, in case the script fails.";
    result_.candidates.push_back(std::move(reserve));
  }
}

}  // namespace andon
