#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "agents/healthy_range.hpp"
#include "agents/measure.hpp"
#include "agents/phases.hpp"
#include "agents/plan_trial.hpp"
#include "core/text.hpp"
#include "data/frame.hpp"
#include "engine/error_values.hpp"
#include "engine/glitches.hpp"
#include "engine/screening.hpp"
#include "methods/generated/script.hpp"
#include "tasks/detect/cases.hpp"
#include "tasks/detect/graph_input.hpp"
#include "tasks/detect/machine.hpp"
#include "tasks/detect/session.hpp"
#include "tasks/detect/task.hpp"

namespace andon {
namespace {

using Rows = std::vector<std::size_t>;

/// A run that learns what is healthy.
class Run final : public Phases, public PlanTrial {
 public:
  using Phases::Phases;

  TrialSetup begin() override {
    study();
    TrialSetup setting{brief_, result_.sources, table_to_score().labels};
    for (const std::size_t row : request_.healthy && !setting.labels.empty() ? healthy_ : Rows())
      setting.labels[row] = kUnlabelled;
    return setting;
  }

  TrialScores try_plan(const Plan& plan) override {
    result_.candidates = {{.plan = plan, .chosen = true}};
    CrossFitted fitted = fit(result_.healthy, fitting_);
    if (const Rows kept = kept_by(fitted); kept.size() < fitting_.size()) fitted = fit(data_.select(kept), kept);
    TrialScores trial;
    const auto keep = [&](std::size_t begin, const ScoredRows& batch) {
      show_progress(begin);
      trial.scores.append(batch.scores);
      // A shift from an expected value adds to the score of any plans, and so to that of their average.
      Matrix with_shifts = batch.members;
      for (std::size_t i = 0; i < with_shifts.rows(); ++i) with_shifts(i, 0) += batch.untaught[i] - batch.of_plans[i];
      trial.to_average.append(with_shifts);
    };
    DetectionSession session = session_of(fitted);
    for (const auto& [begin, end, healthy] : stretches()) {
      if (healthy && fitted.model.kind != Kind::series) {
        keep(begin, ScoredRows(end - begin, 0, fitted.model.members.size()));
      } else {
        session.scan(table_to_score(), begin, end, ctx_, keep);
      }
    }
    return trial;
  }

 private:
  /// Consecutive rows of the table to score, of which all or none were named healthy.
  struct Stretch {
    std::size_t begin;
    std::size_t end;
    bool healthy;
  };

  Table& table_to_score() { return test_ ? *test_ : data_; }
  bool unsupervised() const { return !request_.test && !request_.healthy; }

  void read() override {
    if (is_graph(request_)) {
      graph_.emplace(request_, data_, test_, result_.sources, ctx_);
    } else {
      read_data();
    }
    healthy_ = healthy_rows(request_, data_, ctx_);
    if (!graph_ && !unsupervised() && plain_frame(request_.data, request_.read) == nullptr)
      learn_error_values(data_, healthy_, ctx_);
    if (!graph_) read_test();
  }

  void measure() override {
    ctx_.progress("Measuring");
    Profile& profile = brief_.profile = graph_ ? graph_->profile() : infer_kind(data_, healthy_, request_.kind);
    if (!request_.kind && profile.kind == Kind::series && holds_separate_parts(data_, healthy_))
      profile = {.kind = Kind::table, .kind_reason = "each row has its own id, and does not follow from the last"};
    profile.task_type = unsupervised() ? kUnsupervised : kOneClass;
    profile.rows = healthy_.size();
    if (profile.kind != Kind::series && (request_.machine != MachineOptions() || request_.expected_values)) {
      throw Error(ErrorCode::bad_usage,
                  fmt::format("Expected values are for a series, and this is a {}: {}", name_of(profile.kind),
                              profile.kind_reason),
                  "Give --kind series if the rows are in time order. Otherwise leave out --context, --running, --mode, "
                  "--limit, --false-cases and --expected-values");
    }
    choose_rows();
    complete_brief(fitting_.size());
    // What a language model says of the columns may show roles that their names did not.
    if (!roles_ || meanings().empty()) return;
    choose_rows();
    brief_.fitting.rows = static_cast<double>(fitting_.size());
  }

  bool has_sisters() const { return request_.sisters && request_.sisters->suits(data_.schema); }

  void choose_rows() {
    Profile& profile = brief_.profile;
    if (profile.kind == Kind::series && !request_.scores_only)
      roles_ = has_sisters() ? request_.sisters->roles : roles_for(request_, data_, healthy_, meanings(), ctx_);
    set_aside_ = 0;
    fitting_ = fitting_rows(data_, roles_ ? running_rows(data_, healthy_, *roles_) : healthy_, profile.kind,
                            request_.data, ctx_);
    fitting_ = unsupervised() ? set_aside(without_gross_faults(data_, fitting_, profile.kind, ctx_))
                              : without_glitches(data_, fitting_, profile.kind, ctx_);
    baseline_rows_.clear();
    if (unsupervised() && roles_ && roles_->has_context() && baseline_for(fitting_)->baseline->explains())
      fitting_ = set_aside(without_residual_faults(data_, fitting_, baseline_, ctx_));
    result_.healthy = data_.select(fitting_);
    measure_columns(profile, result_.healthy, ctx_);
  }

  /// It is fitted again only for other rows.
  const FittedBaseline* baseline_for(const Rows& rows) {
    if (!roles_) return nullptr;
    if (rows != baseline_rows_) {
      const BaselineOptions options{.false_cases = request_.machine.false_cases.value_or(kUsualFalseCases),
                                    .is_vouched_for = !unsupervised(),
                                    .sisters = has_sisters() ? &request_.sisters->fit : nullptr};
      baseline_ = learn_baseline(data_, healthy_, baseline_rows_ = rows, *roles_, options, ctx_);
    }
    return &baseline_;
  }

  Rows set_aside(Rows kept) {
    set_aside_ += fitting_.size() - kept.size();
    return kept;
  }

  Rows kept_by(const CrossFitted& fitted) const { return unsupervised() ? without_outliers(fitted) : fitting_; }

  CrossFitted fit(const Table& healthy, const Rows& rows) {
    Trainer trainer(healthy, rows, brief_.profile.kind, ctx_, baseline_for(rows));
    if (graph_) trainer.describe_nodes(graph_->features());
    trainer.learn_calendar(data_, healthy_, ctx_);
    for (Attempt& attempt : executor().execute(result_.candidates, brief_, trainer, ctx_)) {
      result_.attempts.push_back(std::move(attempt));
    }
    return std::move(trainer).finish(request_.alarm_rate());
  }

  void control() override {
    fitted_ = fit(result_.healthy, fitting_);
    if (Rows kept = kept_by(*fitted_); kept.size() < fitting_.size()) {
      fitting_ = set_aside(std::move(kept));
      result_.healthy = data_.select(fitting_);
      measure_columns(brief_.profile, result_.healthy, ctx_);
      std::erase_if(result_.attempts, [](const Attempt& attempt) { return attempt.outcome == "fitted"; });
      fitted_ = fit(result_.healthy, fitting_);
    }
    if (set_aside_ > 0) {
      ctx_.warn(
          fmt::format("No rows were named healthy, so Andon set aside {} that stood out and took the rest as normal. "
                      "--healthy or --test gives a surer result.",
                      counted(set_aside_, item_of(brief_.profile.kind))));
    }
    fitted_->model.check_rate(ctx_);
  }

  std::vector<Stretch> stretches() {
    std::vector<bool> healthy(table_to_score().rows());
    for (const std::size_t row : request_.healthy ? healthy_ : Rows()) healthy[row] = true;
    std::vector<Stretch> all;
    for (std::size_t row = 0; row < healthy.size(); ++row) {
      if (all.empty() || all.back().healthy != healthy[row]) all.push_back({row, row, healthy[row]});
      ++all.back().end;
    }
    return all;
  }

  DetectionSession session_of(const CrossFitted& fitted) const {
    if (!unsupervised()) return DetectionSession(fitted.model);
    return DetectionSession(fitted.model, std::bind_front(&CrossFitted::score_out_of_fold, &fitted));
  }

  void show_progress(std::size_t row) {
    ctx_.progress("Scoring", static_cast<double>(row) / static_cast<double>(table_to_score().rows()));
  }

  /// A script that passed its checks can still fail on the scored rows.
  void score() override try { score_all(); } catch (const ScriptError& error) {
    retire_scripts(error);
    result_.scores = {};
    control();
    score();
  }

  void score_all() {
    Table& table = table_to_score();
    DetectionSession session = session_of(*fitted_);
    Rows scored;
    Matrix member_scores;
    ExpectedTable expected(fitted_->model);
    const auto keep = [&](std::size_t begin, const ScoredRows& batch) {
      show_progress(begin);
      result_.scores.append(batch.scores);
      if (request_.expected_values) expected.add(batch.expectations);
      if (!table.labels.empty()) member_scores.append(batch.members);
      for (std::size_t i = 0; i < batch.scores.size() && request_.healthy; ++i) scored.push_back(begin + i);
    };
    for (const auto& [begin, end, healthy] : stretches()) {
      if (!healthy) {
        session.judge(table, begin, end, ctx_, keep, request_.scores_only ? RowVisitor() : session.tracer());
      } else if (fitted_->model.kind == Kind::series) {  // the rows after the healthy ones depend on them
        session.findings().interrupt();
        session.scan(table, begin, end, ctx_, [&](std::size_t first, const ScoredRows&) { show_progress(first); });
      }
    }
    result_.scored = request_.healthy ? table.select(scored) : std::move(table);
    compare_with_labels(result_.scored.labels, member_scores);
    DetectionRecords records;
    if (request_.expected_values) expected.write(result_.scored, records.tables);
    conclude(session, std::move(records));
  }

  void doubt_learnt_rows() {
    if (roles_ && roles_->has_context()) {
      // Groups of readings are then only the machine's loads or modes.
      if (std::optional<std::string> doubt = doubt_of_drift(result_.healthy.schema, baseline_))
        result_.verdict.doubts.push_back(std::move(*doubt));
      return;
    }
    const std::optional<Split> split = find_split(result_.healthy, brief_.profile.kind);
    if (!split) return;
    // Enough digits to tell the two values apart.
    const double size = std::max(std::abs(split->smaller), std::abs(split->larger));
    const int digits = 3 + static_cast<int>(std::lround(std::log10(size / std::abs(split->smaller - split->larger))));
    result_.verdict.doubts.push_back(
        fmt::format("The rows form two groups: '{}' is about {:.{}g} in {:.0f}% of them, and about {:.{}g} in the "
                    "others. Both were "
                    "learnt as normal, but one may be a fault. Name the healthy rows with --healthy or --test.",
                    shortened(result_.healthy.schema.columns[split->column].name), split->smaller, digits,
                    100 * split->share, split->larger, digits));
  }

  void conclude(DetectionSession& session, DetectionRecords records) {
    Findings& findings = session.findings();
    result_.verdict = findings.finish(ctx_);
    // Every file of a graph bears on the scores of its nodes.
    for (const Source& source : std::span(result_.sources).last(graph_ ? result_.sources.size() : 1))
      result_.verdict.add_unread(source.unread_rows);
    result_.events = findings.take_events();
    if (brief_.profile.kind == Kind::series) write_events(result_.events, result_.scored.schema, records.tables);
    records.cases = session.conclude_cases(result_.scored.schema, records.tables, records.leading);
    if (!request_.scores_only) {
      if (unsupervised()) doubt_learnt_rows();
      result_.top_rows = findings.top_rows();
      explain(result_.top_rows, result_.scored, result_.healthy, ctx_);
    }
    if (graph_) result_.neighbourhoods = graph_->neighbourhoods(result_, request_.healthy ? data_ : result_.scored);
    result_.of_task = detection_result(std::move(records));
    result_.model = std::make_shared<const DetectorModel>(std::move(fitted_->model));
  }

  Rows healthy_;  // of data_, as the user named them
  Rows fitting_;  // those of them that are fitted on
  std::size_t set_aside_ = 0;
  std::optional<Roles> roles_;  // of a series
  FittedBaseline baseline_;
  Rows baseline_rows_;
  std::optional<GraphInput> graph_;
  std::optional<CrossFitted> fitted_;
};

}  // namespace

std::unique_ptr<PlanTrial> detection_trial(const RunRequest& request, const Context& ctx) {
  return std::make_unique<Run>(request, ctx);
}

RunResult run_detection(const RunRequest& request, const Context& ctx) { return Run(request, ctx).perform(); }

}  // namespace andon
