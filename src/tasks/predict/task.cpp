// Learns to predict the answers in some columns from the others. See docs/labelled.md.
#include "tasks/task.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "report/json_parts.hpp"
#include "report/sections.hpp"
#include "tasks/fitted_model.hpp"
#include "tasks/predict/result.hpp"
#include "tasks/predict/verdict.hpp"

namespace andon {
namespace {

using namespace report;

/// Adds the prediction, and then a number's bounds or each class's chance.
void add_answers(OutputTable& part, std::span<const std::size_t> order, const Head& head, const Matrix& estimates) {
  using Type = OutputColumn::Type;
  const Target& target = head.target;
  if (target.is_number()) {
    for (const auto& [name, shift] : {std::pair{"predicted_", 0.0}, {"lower_", head.below}, {"upper_", head.above}}) {
      const auto value = [&, offset = shift](std::size_t i) { return head.number(estimates(order[i], 0)) + offset; };
      part.add(name + target.name, Type::number, value).digits = 10;
    }
    return;
  }
  const auto chosen = [&](std::size_t i) {
    return std::isnan(estimates(order[i], 0)) ? NAN : static_cast<double>(target.choose(estimates.row(order[i])));
  };
  part.add("predicted_" + target.name, Type::text, chosen).texts = target.classes;
  for (std::size_t c = 0; c < target.classes.size(); ++c) {
    const auto chance = [&](std::size_t i) { return estimates(order[i], c); };
    part.add(fmt::format("p_{}_{}", target.name, target.classes[c]), Type::number, chance).digits = 6;
  }
}

/// Returns whether a fault is predicted in any row.
bool write_predictions(const LabelledModel& model, const Table& rows, const Predictions& predictions,
                       OutputSink& sink) {
  const std::vector<std::size_t> faulty = model.faulty_rows(predictions);
  write_items("predictions", rows, model.kind, sink, [&](OutputTable& part, std::span<const std::size_t> order) {
    for (const std::size_t row : order) part.notable.push_back(std::ranges::binary_search(faulty, row));
    for (std::size_t t = 0; t < model.heads.size(); ++t)
      add_answers(part, order, model.heads[t], predictions.estimates[t]);
  });
  if (model.is_binary()) write_scores(rows, predictions.scores, model.kind, sink);
  return !faulty.empty();
}

class PredictionSession final : public Session {
 public:
  explicit PredictionSession(const LabelledModel& model) : model_(model) { restart(); }

  void push(const Table& rows, OutputSink& sink, const Context& ctx) override {
    for (std::size_t t = 0; t < rows.targets.size(); ++t) strange_[t].add(rows.targets[t]);
    const Predictions predictions = pass_(rows, ctx);
    verdict_.found |= write_predictions(model_, rows, predictions, sink);
    tally_->add(predictions);
    predictions.count_into(verdict_);
    for (std::string& doubt : model_.doubts(predictions)) {
      if (std::ranges::count(verdict_.doubts, doubt) == 0) verdict_.doubts.push_back(std::move(doubt));
    }
  }

  void conclude(ScoreResult& result, OutputSink& /*sink*/, const Context& ctx) override {
    pass_.finish(verdict_, ctx);
    for (const StrangeAnswers& answers : strange_) answers.warn(ctx);
    result.set_verdict(verdict_);
    result.summary = tally_->sentences(result.verdict);
    restart();
  }

  void save(Writer& out) const override { pass_.save(out); }
  void load(const Reader& in) override { pass_.load(in); }

 private:
  void restart() {
    tally_.emplace(model_);
    verdict_ = {.predicts = true};
    strange_.clear();
    for (const Head& head : model_.heads) strange_.emplace_back(head.target);
  }

  const LabelledModel& model_;
  PredictionPass pass_{model_};
  std::optional<PredictionTally> tally_;
  std::vector<StrangeAnswers> strange_;
  Verdict verdict_;
};

class PredictionModel final : public FittedModel<LabelledModel, PredictionModel> {
 public:
  using FittedModel::FittedModel;

  Kind kind() const override { return fitted().kind; }
  const Schema& inputs() const override { return fitted().schema; }
  double time_step() const override { return fitted().encoder.time_step(); }
  std::unique_ptr<Session> start() const override { return std::make_unique<PredictionSession>(fitted()); }

  Output outputs() const override {
    Output output;
    write_predictions(fitted(), {.schema = inputs()}, {std::vector<Matrix>(fitted().heads.size())}, output);
    return output;
  }

  Json settings() const override {
    const auto plan_json = [](const Blend::Part& part) { return Json(part.plan); };
    return settings_json(kind(), fitted().false_alarm_rate, list(fitted().heads[0].blend.parts, plan_json));
  }

 private:
  /// The targets are read too, so that answers which the model never saw can be named.
  void score_source(const std::string& path, const ReadOptions& options, OutputSink& sink, ScoreResult& result,
                    const Context& ctx) const override {
    fitted().check_rate(ctx);
    ReadOptions with_targets = options;
    with_targets.targets = fitted().target_names();
    Model::score_source(path, with_targets, sink, result, ctx);
  }
};

class PredictionResult final : public TaskResult {
 public:
  explicit PredictionResult(LabelledResult labelled)
      : own_(std::make_shared<const LabelledResult>(std::move(labelled))) {}

  ModelPtr model(const RunResult& /*run*/) const override {
    return std::make_shared<PredictionModel>(std::shared_ptr<const LabelledModel>(own_, &own_->model));
  }
  void write(const RunResult& run, OutputSink& sink) const override {
    write_predictions(own_->model, run.scored, own_->predictions, sink);
  }
  std::string summary(const RunResult& run) const override { return andon::summary(run, *own_); }
  void complete(const RunResult& /*run*/, Json& record) const override { add_targets_json(*own_, record); }

  TaskSections sections(const RunResult& run) const override {
    TaskSections sections{
        .verdict = verdict_section(run, *own_),
        .learnt_as = ", whose answers make this a " + replaced(run.profile.task_type, "_", "-") + " task"};
    sections.add({{"accuracy", "Accuracy"}}, accuracy_section(*own_));
    if (own_->model.is_binary()) sections.add({{"rows", "Rows"}}, likeliest_rows_section(run, *own_));
    if (!run.metrics) return sections;
    const char* remark =
        "Unlike the predictions above, alarms are held to the false-alarm rate, however many faults that misses.";
    sections.add({{"labels", "Alarms"}}, metrics_section(run, {}, "Alarms", remark));
    return sections;
  }

  std::vector<std::string> facts(const RunResult& /*run*/) const override {
    std::vector<std::string> facts;
    for (std::size_t t = 0; t < std::min(own_->checks.size(), kMostFacts); ++t) {
      const Target& target = own_->model.heads[t].target;
      const Accuracy& reached = own_->checks[t].accuracy;
      facts.push_back(target.is_number()
                          ? fmt::format("'{}' is predicted with a mean error of {:.3g}; guessing gives {:.3g}.",
                                        shortened(target.name), reached.mae, reached.mae_of_mean)
                          : fmt::format("'{}' is predicted rightly in {:.1f}% of the rows; guessing gives {:.1f}%.",
                                        shortened(target.name), 100 * reached.accuracy,
                                        100 * reached.accuracy_of_commonest));
    }
    return facts;
  }

 private:
  std::shared_ptr<const LabelledResult> own_;
};

}  // namespace

std::shared_ptr<const TaskResult> task_result(LabelledResult labelled) {
  return std::make_shared<PredictionResult>(std::move(labelled));
}

const Task& predict_task() {
  static const Task task{
      .name = "predict",
      .subject = "--target, which learns from answers",
      .advice = "Give one of them. With --target, --test names the rows to predict and to measure on",
      .role = Role::predictor,
      .takes = [](const RunRequest& request) { return !request.read.targets.empty(); },
      .run = run_labelled,
      .saved = [](const Reader& in) { return in.has("targets"); },
      .load = [](const Reader& in, const NeuralOptions& /*options*/,
                 const Context& /*ctx*/) { return PredictionModel::of(labelled_model_in(in)); }};
  return task;
}

}  // namespace andon
