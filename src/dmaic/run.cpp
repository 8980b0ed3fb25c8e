#include "dmaic/run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "core/text.hpp"
#include "dmaic/forecast_run.hpp"
#include "dmaic/graph_input.hpp"
#include "dmaic/healthy_range.hpp"
#include "dmaic/image_run.hpp"
#include "dmaic/labelled_run.hpp"
#include "dmaic/measure.hpp"
#include "dmaic/phases.hpp"
#include "methods/catalogue.hpp"
#include "pipeline/findings.hpp"
#include "pipeline/glitches.hpp"
#include "pipeline/screening.hpp"

namespace andon {
namespace {

using Rows = std::vector<std::size_t>;

/// A run that learns what is healthy.
class Run final : public Phases {
 public:
  using Phases::Phases;

 private:
  bool unsupervised() const { return !request_.test && !request_.healthy; }

  void read() override {
    if (is_graph(request_)) {
      graph_.emplace(request_, data_, test_, result_.sources, ctx_);
    } else {
      read_data();
    }
    if (request_.healthy) {
      healthy_ = healthy_rows(*request_.healthy, data_);
    } else {
      healthy_.resize(data_.rows());
      std::iota(healthy_.begin(), healthy_.end(), 0);
    }
    if (!graph_) read_test();
  }

  void measure() override {
    ctx_.progress("Measuring");
    Profile& profile = brief_.profile = graph_ ? graph_->profile() : infer_kind(data_, healthy_, request_.kind);
    profile.task_type = unsupervised() ? kUnsupervised : kOneClass;
    profile.rows = healthy_.size();
    fitting_ = fitting_rows(data_, healthy_, profile.kind, request_.data, ctx_);
    fitting_ = unsupervised() ? set_aside(without_gross_faults(data_, fitting_, profile.kind, ctx_))
                              : without_glitches(data_, fitting_, profile.kind, ctx_);
    result_.healthy = data_.select(fitting_);
    measure_columns(profile, result_.healthy, ctx_);
    if (profile.kind == Kind::series && !request_.kind && data_.schema.id && profile.autocorrelation < 0.1) {
      ctx_.warn(
          "The rows have ids and do not follow from each other, but their times make them a series, whose scores are "
          "smoothed. If each row is a part, pass --kind table.");
    }
    complete_brief(fitting_.size());
  }

  Rows set_aside(Rows kept) {
    set_aside_ += fitting_.size() - kept.size();
    return kept;
  }

  CrossFitted fit() {
    Trainer trainer(result_.healthy, fitting_, brief_.profile.kind, ctx_);
    if (graph_) trainer.describe_nodes(graph_->features());
    for (Attempt& attempt : request_.agents.executor->execute(result_.candidates, brief_, trainer, ctx_)) {
      result_.attempts.push_back(std::move(attempt));
    }
    return std::move(trainer).finish(request_.false_alarm_rate);
  }

  void control() override {
    fitted_ = fit();
    if (Rows kept = unsupervised() ? without_outliers(*fitted_) : fitting_; kept.size() < fitting_.size()) {
      fitting_ = set_aside(std::move(kept));
      result_.healthy = data_.select(fitting_);
      measure_columns(brief_.profile, result_.healthy, ctx_);
      std::erase_if(result_.attempts, [](const Attempt& attempt) { return attempt.outcome == "fitted"; });
      fitted_ = fit();
    }
    if (set_aside_ > 0) {
      ctx_.warn(
          fmt::format("No rows were named healthy, so Andon set aside {} that stood out and took the rest as normal. "
                      "--healthy or --test gives a surer result.",
                      counted(set_aside_, item_of(brief_.profile.kind))));
    }
    fitted_->model.check_rate(ctx_);
  }

  /// Healthy rows of a series are passed through the model too, since the rows after them depend on them.
  void score() override {
    const Model& model = fitted_->model;
    Table& table = test_ ? *test_ : data_;
    std::vector<bool> skipped(table.rows());
    for (const std::size_t row : request_.healthy ? healthy_ : Rows()) skipped[row] = true;

    Findings findings(model);
    ModelState state = model.start();
    Rows scored;
    for (std::size_t begin = 0, end = 0; begin < table.rows(); begin = end) {
      ctx_.progress("Scoring", static_cast<double>(begin) / static_cast<double>(table.rows()));
      while (end < table.rows() && end - begin < model.batch_rows() && skipped[end] == skipped[begin]) ++end;
      if (skipped[begin]) {
        findings.interrupt();
        if (model.kind == Kind::series) model.score(table, begin, end, state, ctx_);
        continue;
      }
      const Judgement judgement = unsupervised() ? fitted_->score_out_of_fold(table, begin, end, state, ctx_)
                                                 : model.score(table, begin, end, state, ctx_);
      findings.add(table, begin, judgement);
      result_.scores.append(judgement.scores);
      for (std::size_t row = begin; row < end && request_.healthy; ++row) scored.push_back(row);
    }
    result_.scored = request_.healthy ? table.select(scored) : std::move(table);
    conclude(findings);
  }

  void conclude(Findings& findings) {
    result_.verdict = findings.finish(ctx_);
    result_.events = findings.take_events();
    result_.top_rows = findings.top_rows();
    explain(result_.top_rows, result_.scored, result_.healthy, ctx_);
    if (graph_) result_.neighbourhoods = graph_->neighbourhoods(result_, request_.healthy ? data_ : result_.scored);
    if (!result_.scored.labels.empty()) result_.metrics = andon::measure(result_.scores, result_.scored.labels);
    result_.model = std::make_shared<const Model>(std::move(fitted_->model));
  }

  Rows healthy_;  // of data_, as the user named them
  Rows fitting_;  // those of them that are fitted on
  std::size_t set_aside_ = 0;
  std::optional<GraphInput> graph_;
  std::optional<CrossFitted> fitted_;
};

}  // namespace

RunResult run(const RunRequest& request, const Context& ctx) {
  require_valid_rate(request.false_alarm_rate);
  if (!(request.budget_seconds.value_or(1) > 0) || request.top == 0U) {
    throw Error(ErrorCode::bad_usage, "--budget or --top leaves room for no plan", "Give a number above 0");
  }
  if (request.test && request.healthy) {
    throw Error(ErrorCode::bad_usage, "--test and --healthy both say which rows are healthy", "Give one of them");
  }
  if (request.data == "-" && request.test == "-") {
    throw Error(ErrorCode::bad_usage, "Standard input can be read only once", "Give DATA or --test as a file");
  }
  if (request.forecast) return run_forecast(request, ctx);
  if (!request.read.targets.empty() && (request.read.edges || request.kind == Kind::graph)) {
    throw Error(ErrorCode::bad_usage, "--target learns from tables and series, and this is a graph",
                "Leave out --edges to learn from the node table alone, or give the column as --label");
  }
  const bool images = is_image_run(request);
  if (!request.read.targets.empty() && !images) return run_labelled(request, ctx);
  if (request.method) method_named(*request.method, Role::detector);  // a typo is refused before any reading
  return images ? run_images(request, ctx) : Run(request, ctx).perform();
}

}  // namespace andon
