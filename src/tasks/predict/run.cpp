
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <numeric>

#include "agents/measure.hpp"
#include "agents/phases.hpp"
#include "core/text.hpp"
#include "data/columns/labels.hpp"
#include "tasks/predict/labelled_trainer.hpp"
#include "tasks/predict/result.hpp"
#include "tasks/predict/verdict.hpp"
#include "tasks/task.hpp"

namespace andon {
namespace {

constexpr std::size_t kMostTargets = 100;
constexpr std::size_t kMostRereads = 4;
constexpr std::size_t kDrawnPairs = 1500;

/// The paper's one-class rule: the history holds only healthy rows, and the test file may hold faults.
struct OnlyHealthyRows : std::runtime_error {
  using std::runtime_error::runtime_error;
};

std::string_view task_type_of(std::span<const Target> targets) {
  if (std::ranges::all_of(targets, &Target::is_number)) return kRegression;
  if (targets.size() == 1) return targets[0].is_binary() ? kBinary : kMultiClass;
  if (std::ranges::all_of(targets, &Target::is_binary)) return kMultiLabel;
  std::string sorts;
  for (const Target& target : targets) {
    sorts += fmt::format("{}'{}' {}", sorts.empty() ? "" : ", ", target.name,
                         target.is_number() ? "is a number" : fmt::format("has {} classes", target.classes.size()));
  }
  throw Error(ErrorCode::bad_data, "the targets make no single task: " + sorts,
              "Name several numbers or several columns of two classes, and give any other its own run");
}

std::vector<TargetCheck::Pair> pairs_to_draw(const Head& head, const Matrix& estimates, const Answers& answers,
                                             std::size_t count) {
  std::vector<TargetCheck::Pair> pairs;
  for (std::size_t row = 0, seen = 0; row < answers.size() && head.target.is_number(); ++row) {
    if (std::isnan(answers[row] + estimates(row, 0))) continue;
    if (seen++ % (1 + count / kDrawnPairs) == 0) pairs.push_back({answers[row], head.number(estimates(row, 0))});
  }
  return pairs;
}

class LabelledRun final : public Phases {
 public:
  using Phases::Phases;

 private:
  void read() override {
    read_data();
    if (const auto only = only_class(data_.targets[0]); only && target_names_.size() == 1 && request_.test) {
      if (request_.data != "-" && !data::means_faulty(*only, target_names_[0]).value_or(true))
        throw OnlyHealthyRows(*only);
    }
    read_test();
  }

  /// A serial number is often ignored, or has too many values for a category. Each such column is read as the id.
  std::vector<Units> units() const {
    std::vector<Units> candidates = possible_units(data_);
    std::error_code ignored;
    if (!request_.read.store_of(request_.data) && !std::filesystem::is_regular_file(request_.data, ignored))
      return candidates;
    std::vector<std::string> names;
    for (const UnusedColumn& column : data_.schema.unused) {
      if (column.type == ColumnType::category || column.type == ColumnType::id) names.push_back(column.name);
    }
    names.insert(names.end(), request_.read.ignore.begin(), request_.read.ignore.end());
    std::ranges::stable_partition(names, named_like_unit);
    ReadOptions options = request_.read;
    options.named_columns_required = false;
    for (const std::string& name : std::span(names).first(std::min(names.size(), kMostRereads))) {
      options.id = name;
      const Table again = read_table(request_.data, data_.schema, options, {.cancelled = ctx_.cancelled}).table;
      if (again.row_numbers == data_.row_numbers && again.ids != data_.ids && !again.ids.empty())
        candidates.push_back(units_in(name, again.ids));
    }
    return candidates;
  }

  void measure() override {
    ctx_.progress("Measuring");
    std::vector<std::size_t> rows(data_.rows());
    std::iota(rows.begin(), rows.end(), 0);
    Profile& profile = brief_.profile = infer_kind(data_, rows, request_.kind);
    std::vector<Target> targets;
    try {
      for (std::size_t t = 0; t < target_names_.size(); ++t) {
        targets.push_back(recognise_target(target_names_[t], data_.targets[t], ctx_));
      }
      profile.task_type = task_type_of(targets);
      trainer_.emplace(data_, targets, units(), profile.kind, ctx_);
    } catch (const Error& error) {
      throw error.in(request_.data);
    }
    profile.rows = trainer_->fitting_rows();
    measure_columns(profile, data_, ctx_);
    profile.traits.insert(profile.traits.end(),
                          {std::string(kLabelledTrait), targets[0].is_number() ? "numbers" : "classes"});
    if (profile.rows >= kManyExamples) profile.traits.emplace_back("many_examples");
    complete_brief(profile.rows);
    brief_.fitting.targets = static_cast<double>(targets.size());
    brief_.fitting.outputs = static_cast<double>(outputs_for(targets[0].classes.size()));
  }

  void control() override {
    result_.attempts = executor().execute(result_.candidates, brief_, *trainer_, ctx_);
    fit_ = std::move(*trainer_).finish(request_.alarm_rate(), ctx_);
    trainer_.reset();
    fit_->model.check_rate(ctx_);
  }

  Predictions predict(const Table& table, const FoldBlends& fold_blends, Verdict& verdict) const {
    PredictionPass predicting(fit_->model);
    Predictions predictions = predicting(table, ctx_, fold_blends);
    predicting.finish(verdict, ctx_);
    return predictions;
  }

  const Predictions& out_of_fold() {
    Verdict of_history;  // the model has learnt from these rows, so none is strange to it
    if (!out_of_fold_) out_of_fold_ = predict(data_, fit_->out_of_fold(data_.rows()), of_history);
    return *out_of_fold_;
  }

  /// Gives only the answers of the rows whose fold is a test.
  Answers held_out_answers(std::size_t t) const {
    const Answers all = answers_in(fit_->model.heads[t].target, data_.targets[t]);
    const Validated& validated = fit_->targets[t];
    Answers answers(all.size(), NAN);
    for (std::size_t i = 0; i < validated.rows.size(); ++i) {
      if (validated.folds.is_test(validated.folds.of[i])) answers[validated.rows[i]] = all[validated.rows[i]];
    }
    return answers;
  }

  TargetCheck compare(std::size_t t, const Predictions& predictions, const Answers& answers) {
    const Head& head = fit_->model.heads[t];
    TargetCheck check{.accuracy = measure_accuracy(head, predictions.estimates[t], answers),
                      .importance = fit_->targets[t].importance,
                      .giveaways = fit_->targets[t].giveaways};
    check.pairs = pairs_to_draw(head, predictions.estimates[t], answers, check.accuracy.rows);
    if (fit_->model.is_binary() && check.accuracy.rows > 0) {
      std::vector<std::int8_t> labels(answers.size());
      std::ranges::transform(answers, labels.begin(),
                             [](double answer) { return answer < 2 ? static_cast<std::int8_t>(answer) : kUnlabelled; });
      result_.metrics = andon::measure(predictions.scores, labels);
    }
    return check;
  }

  /// Checks against the test file's answers where it has any, and else by cross-validation.
  TargetCheck check(std::size_t t, const Predictions& scored) {
    const Target& target = fit_->model.heads[t].target;
    if (test_) {
      StrangeAnswers(target).add(test_->targets[t]).warn(ctx_);
      TargetCheck tested = compare(t, scored, answers_in(target, test_->targets[t]));
      if (tested.accuracy.rows > 0) return tested;
      ctx_.warn(fmt::format("{} has no answers in '{}', so the figures for that are cross-validated on {}.",
                            *request_.test, target.name, request_.data));
    }
    TargetCheck validated = compare(t, out_of_fold(), held_out_answers(t));
    validated.validation = fit_->targets[t].folds.validation;
    validated.unit_column = fit_->targets[t].unit_column;
    return validated;
  }

  void score() override {
    Predictions predictions = test_ ? predict(*test_, {}, result_.verdict) : out_of_fold();
    std::vector<TargetCheck> checks;
    checks.reserve(target_names_.size());
    for (std::size_t t = 0; t < target_names_.size(); ++t) checks.push_back(check(t, predictions));
    for (std::size_t t = 0; t < checks.size(); ++t) {
      Head& head = fit_->model.heads[t];
      head.only_guesses = report::skill_of(head.target, checks[t].accuracy) == report::Skill::none;
    }
    predictions.count_into(result_.verdict);
    result_.verdict.add_unread(result_.sources.back().unread_rows);
    std::vector<std::size_t> faulty = fit_->model.faulty_rows(predictions);
    // A fault that the history already names is no finding.
    std::erase_if(faulty, [&](std::size_t row) {
      return !test_ && std::ranges::all_of(fit_->targets, [&](const Validated& target) {
        return std::ranges::binary_search(target.rows, row);
      });
    });
    result_.verdict.found = !faulty.empty();
    result_.scored = std::move(test_ ? *test_ : data_);
    result_.verdict.predicts = true;
    result_.of_task = task_result(
        {std::move(fit_->model), test_.has_value(), std::move(predictions), std::move(checks), faulty.size()});
  }

  std::optional<LabelledTrainer> trainer_;
  std::optional<LabelledFit> fit_;
  std::optional<Predictions> out_of_fold_;
};

RunResult run_as_one_class(RunRequest request, const std::string& only, const Context& ctx) {
  request.read.label = std::exchange(request.read.targets, {})[0];
  const std::string warning = fmt::format(
      "The target '{}' holds nothing but '{}' in {}, so Andon learns what is healthy and uses it as --label does.",
      *request.read.label, only, request.data);
  ctx.warn(warning);
  RunResult result = run(request, ctx);
  result.warnings.insert(result.warnings.begin(), warning);
  return result;
}

}  // namespace

RunResult run_labelled(const RunRequest& request, const Context& ctx) {
  if (request.read.edges || request.kind == Kind::graph) {
    throw Error(ErrorCode::bad_usage, "--target learns from tables and series, and this is a graph",
                "Leave out --edges to learn from the node table alone, or give the column as --label");
  }
  if (request.read.targets.size() > kMostTargets) {
    throw Error(ErrorCode::bad_usage, fmt::format("--target names {} columns", request.read.targets.size()),
                fmt::format("Name at most {}", kMostTargets));
  }
  std::vector<std::string> said;
  const Context once = recording_warnings(ctx, said);
  try {
    return LabelledRun(request, once).perform();
  } catch (const OnlyHealthyRows& only) {
    if (request.method || !request.plans.empty()) {
      throw Error(
          ErrorCode::bad_data,
          fmt::format("{}: the target '{}' holds nothing but '{}'", request.data, request.read.targets[0], only.what()),
          "A predictor needs two classes. Pass --label and a detector instead");
    }
    return run_as_one_class(request, only.what(), once);
  }
}

}  // namespace andon
