#include "tasks/predict/labelled_trainer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "core/context.hpp"
#include "core/text.hpp"
#include "methods/catalogue.hpp"
#include "methods/stage.hpp"
#include "methods/supervised/predictor.hpp"
#include "numeric/statistics.hpp"

namespace andon {
namespace {

// How much each column tells of the answer by itself.

/// From this skill on, a column gives the answer away.
constexpr double kGiveaway = 0.95;

constexpr std::size_t kMostRowsSorted = 2000;
constexpr double kLeastSideBySide = 5;  // fewer could lie side by side by chance

/// Row numbers in the order of a column's values, gaps last and ties in random order.
struct Line {
  std::vector<std::size_t> rows;
  std::vector<double> values;

  Line(const Matrix& matrix, std::size_t column, std::vector<std::size_t> shuffled) : rows(std::move(shuffled)) {
    const auto value = [&](std::size_t row) { return std::isnan(matrix(row, column)) ? 1e300 : matrix(row, column); };
    std::ranges::stable_sort(rows, {}, value);
    for (const std::size_t row : rows) values.push_back(value(row));
  }

  std::size_t nearest(std::size_t at) const {
    if (at == 0) return rows[1];
    const bool before = at + 1 == rows.size() || values[at] - values[at - 1] <= values[at + 1] - values[at];
    return rows[before ? at - 1 : at + 1];
  }
};

/// Few rows lie too far apart to answer for each other, and yet a copy of the answer keeps their order.
bool keeps_order(const Line& line, std::span<const float> answers) {
  const auto answer = [&](std::size_t row) { return answers[row]; };
  return std::ranges::is_sorted(line.rows, {}, answer) || std::ranges::is_sorted(line.rows, std::greater{}, answer);
}

/// Works on ranks, so that the sparse tails do not decide, and by the deviation, since a close physical relation is no
/// leak.
double skill_on_number(const Line& line, std::span<const double> places) {
  const auto count = static_cast<double>(places.size());
  double error = 0;
  for (std::size_t at = 0; at < places.size(); ++at) {
    error += std::pow(places[line.rows[at]] - places[line.nearest(at)], 2) / count;
  }
  const double deviation = moments(places).deviation;
  return deviation > 0 ? 1 - std::sqrt(error / 2) / deviation : 0;
}

double skill_on_classes(const Line& line, std::span<const float> answers, std::size_t classes) {
  std::vector<double> rows(classes);
  std::vector<double> hits(classes);
  for (std::size_t at = 0; at < answers.size(); ++at) {
    const float answer = answers[line.rows[at]];
    ++rows[static_cast<std::size_t>(answer)];
    if (answers[line.nearest(at)] == answer) ++hits[static_cast<std::size_t>(answer)];
  }
  double recall = 0;
  double judged = 0;
  for (std::size_t c = 0; c < classes; ++c) {
    if (rows[c] < kLeastSideBySide) continue;
    recall += hits[c] / rows[c];
    ++judged;
  }
  return judged > 1 ? (recall - 1) / (judged - 1) : 0;
}

/// Gives each column of encoded rows a skill of up to 1. That is the share of the error of guessing that goes when each
/// row is answered from the rows nearest to it in that column. Gaps count as one more value, and all classes weigh the
/// same.
std::vector<double> single_column_skill(const Training& examples, const Context& ctx) {
  const Training sample = sample_examples(examples, kMostRowsSorted, ctx);
  const std::vector<std::size_t> shuffled = Random(ctx.seed).sample(sample.rows.rows(), sample.rows.rows());
  const std::vector<double> places = ranks(std::vector<double>(sample.answers.begin(), sample.answers.end()));
  std::vector<double> skill(sample.rows.cols());
  parallel_each(ctx, skill.size(), [&](std::size_t j) {
    const Line line(sample.rows, j, shuffled);
    skill[j] = 1;
    if (keeps_order(line, sample.answers)) return;
    skill[j] =
        sample.classes == 0 ? skill_on_number(line, places) : skill_on_classes(line, sample.answers, sample.classes);
  });
  return skill;
}

constexpr std::size_t kMostLabelledRows = 65536;
constexpr std::size_t kMostLabelledCells = std::size_t{1} << 24U;
constexpr std::size_t kLeastRows = 2 * kFolds;
constexpr std::size_t kShuffledRows = 100;  // per fold
constexpr std::size_t kShuffledColumns = 64;
constexpr std::uint64_t kTrainerStream = 1100;

template <class Test>
std::vector<std::size_t> indices_where(std::size_t count, Test test) {
  std::vector<std::size_t> indices;
  for (std::size_t i = 0; i < count; ++i) {
    if (test(i)) indices.push_back(i);
  }
  return indices;
}

template <class T>
std::vector<T> picked(const std::vector<T>& items, std::span<const std::size_t> indices) {
  std::vector<T> chosen(indices.size());
  std::ranges::transform(indices, chosen.begin(), [&](std::size_t i) { return items[i]; });
  return chosen;
}

std::vector<std::size_t> largest_first(std::span<const double> values, std::size_t most) {
  std::vector<std::size_t> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](std::size_t i) { return values[i]; });
  order.resize(std::min(order.size(), most));
  return order;
}

LabelledModel unfitted_labelled_model(const Table& table, Kind kind, const Context& ctx) {
  return {kind, table.schema, Encoder(table, kind, kind == Kind::series ? usual_time_step(table.times) : 0, ctx)};
}

/// Makes the range hold kCoverage of the held-out numbers.
void set_range(Head& head, const Matrix& held_out, std::span<const float> answers) {
  std::vector<double> misses(answers.size());
  for (std::size_t i = 0; i < misses.size(); ++i) misses[i] = head.target.deviation * (answers[i] - held_out(i, 0));
  head.below = std::min(quantile(misses, (1 - kCoverage) / 2), 0.0);
  head.above = std::max(quantile(misses, (1 + kCoverage) / 2), 0.0);
}

}  // namespace

FoldBlends LabelledFit::out_of_fold(std::size_t rows) const {
  FoldBlends fold_blends;
  for (const Validated& target : targets) {
    std::vector<const Blend*>& blends = fold_blends.emplace_back(rows);
    for (std::size_t i = 0; i < target.rows.size(); ++i)
      blends[target.rows[i]] = &target.without_fold[target.folds.of[i]];
  }
  return fold_blends;
}

LabelledTrainer::LabelledTrainer(const Table& table, std::span<const Target> targets, std::span<const Units> units,
                                 Kind kind, const Context& ctx)
    : fit_{unfitted_labelled_model(table, kind, ctx)} {
  const Encoder& encoder = fit_.model.encoder;
  Encoder::State state = encoder.start();
  const Training encoded{.rows = encoder(table, 0, table.rows(), state), .levels = encoder.levels()};
  fit_.model.range_clamp = RangeClamp(encoded);
  for (std::size_t t = 0; t < targets.size(); ++t) {
    add_target(targets[t], answers_in(targets[t], table.targets[t]), encoded, units, ctx);
  }
}

void LabelledTrainer::add_target(const Target& target, const Answers& answers, const Training& encoded,
                                 std::span<const Units> candidates, const Context& ctx) {
  const LabelledModel& model = fit_.model;
  const std::size_t classes = target.classes.size();
  Validated validated{.rows = indices_where(answers.size(),
                                            [&](std::size_t row) {
                                              return answers[row] < (classes > 0 ? classes : HUGE_VAL) &&
                                                     model.encoder.has_reading(encoded.rows.row(row));
                                            }),
                      .without_fold = std::vector<Blend>(kFolds)};
  std::vector<float> goals;
  goals.reserve(validated.rows.size());
  for (const std::size_t row : validated.rows) {
    goals.push_back(static_cast<float>((answers[row] - target.mean) / target.deviation));
  }
  for (std::size_t c = 0; c < std::max<std::size_t>(classes, 1); ++c) {
    if (goals.size() >= kLeastRows && (classes == 0 || std::ranges::count(goals, static_cast<float>(c)) > 1)) continue;
    throw Error(
        ErrorCode::bad_data,
        fmt::format("too few rows have both readings and {} in the target '{}'",
                    goals.size() < kLeastRows ? "an answer" : quoted_list({&target.classes[c], 1}), target.name),
        "Put each answer on the line of its readings");
  }
  const Units units = choose_units(candidates, validated.rows, goals, classes);
  validated.unit_column = units.column;
  validated.folds = make_folds(target, goals, units.of, model.kind, ctx);

  Random random(ctx.seed, kTrainerStream);
  const std::size_t most = std::clamp<std::size_t>(kMostLabelledCells / model.encoder.size(), 4096, kMostLabelledRows);
  const std::vector<std::size_t> kept = sample_by_class(goals, classes, most, random);
  TargetData data{.examples = {.rows = select_rows(encoded.rows, picked(validated.rows, kept)),
                               .levels = encoded.levels,
                               .answers = picked(goals, kept),
                               .classes = classes},
                  .folds = {validated.folds.validation, picked(validated.folds.of, kept)}};
  data.tested = indices_where(kept.size(), [&](std::size_t i) { return data.folds.is_test(data.folds.of[i]); });
  data.tested_answers = picked(data.examples.answers, data.tested);

  data.skill = single_column_skill(data.examples, ctx);
  std::vector<std::string> names;
  for (std::size_t input = 0; input < data.skill.size(); ++input) {
    const std::string& name = model.schema.columns[model.encoder.column(input)].name;
    // A serial number tells nothing of a held-out unit. Other text may still be known only afterwards.
    if (data.skill[input] < kGiveaway || (units.named && name == units.column)) continue;
    validated.giveaways.push_back(model.encoder.column(input));
    names.push_back(name);
  }
  if (!names.empty()) {
    ctx.warn(
        fmt::format("{}{} gives the target '{}' away by itself. If it is only known afterwards, the figures mean "
                    "nothing: leave it out with --ignore.",
                    names.size() > 1 ? "Each of " : "", quoted_list(names), target.name));
  }
  fit_.model.heads.push_back({target});
  fit_.targets.push_back(std::move(validated));
  target_data_.push_back(std::move(data));
}

std::size_t LabelledTrainer::fitting_rows() const {
  std::size_t most = 0;
  for (const TargetData& data : target_data_) most = std::max(most, data.examples.rows.rows());
  return most;
}

LabelledTrainer::Fitted LabelledTrainer::fit(std::size_t target, const Plan& plan, const Context& ctx) const {
  const TargetData& data = target_data_[target];
  const Target& goal = fit_.model.heads[target].target;
  if (goal.is_number() && method_named(plan.detector.method).classes_only) {
    throw Error(ErrorCode::bad_plan,
                fmt::format("'{}' predicts classes, and the target '{}' is a number", plan.detector.method, goal.name),
                "Choose another predictor; `andon methods` lists them");
  }
  Fitted fitted{.part = {plan}, .without_fold = std::vector<PredictorPtr>(kFolds)};
  Training examples = data.examples;
  for (const Step* step : plan.steps()) {
    if (step == &plan.detector) break;
    fitted.part.transforms.push_back(std::static_pointer_cast<const Transform>(fit_step(*step, examples, ctx)));
    examples = (*fitted.part.transforms.back())(examples, ctx);
    examples.answers = data.examples.answers;
    examples.classes = data.examples.classes;
  }

  const auto learn = [&](const Training& training) {
    return std::static_pointer_cast<const Predictor>(fit_step(plan.detector, training, ctx));
  };
  const std::size_t count = examples.rows.rows();
  Matrix margins(count, outputs_for(examples.classes));
  parallel_each(ctx, kFolds + 1, [&](std::size_t job) {
    if (job == 0) {
      fitted.part.predictor = learn(examples);
      return;
    }
    const std::size_t fold = job - 1;
    const auto teachers = indices_where(count, [&](std::size_t i) { return data.folds.teaches(i, fold); });
    if (teachers.size() < 2) throw Error(ErrorCode::fit_failed, "A fold has too few rows to learn from", "");
    fitted.without_fold[fold] = learn(select_examples(examples, teachers));
    const auto inside = indices_where(count, [&](std::size_t i) { return data.folds.of[i] == fold; });
    const Matrix own = fitted.without_fold[fold]->predict(select_rows(examples.rows, inside), ctx);
    for (std::size_t i = 0; i < inside.size(); ++i) std::ranges::copy(own.row(i), margins.row(inside[i]).begin());
  });
  if (!std::ranges::all_of(margins.values(), [](float value) { return std::isfinite(value); })) {
    throw Error(ErrorCode::fit_failed, "Its answers are not finite", "");
  }
  Matrix tested = select_rows(margins, data.tested);
  fitted.part.odds = ProbabilityCalibration(tested, data.tested_answers, goal.shares);
  fitted.held_out = fitted.part.odds(std::move(tested));
  return fitted;
}

void LabelledTrainer::add(const Plan& plan, const Context& ctx) {
  std::vector<Fitted> all;
  all.reserve(target_data_.size());
  for (std::size_t t = 0; t < target_data_.size(); ++t) all.push_back(fit(t, plan, ctx));
  for (std::size_t t = 0; t < target_data_.size(); ++t) {
    fit_.model.heads[t].blend.parts.push_back(all[t].part);
    for (std::size_t fold = 0; fold < kFolds; ++fold) {
      fit_.targets[t].without_fold[fold].parts.emplace_back(all[t].part).predictor = all[t].without_fold[fold];
    }
    target_data_[t].held_out.push_back(std::move(all[t].held_out));
  }
}

/// Returns the blend's held-out estimates.
Matrix LabelledTrainer::weigh(std::size_t target) {
  const TargetData& data = target_data_[target];
  const std::vector<float> weights = blend_weights(data.held_out, data.tested_answers);
  Matrix blended(data.tested.size(), data.held_out[0].cols());
  for (std::size_t p = 0; p < weights.size(); ++p) {
    fit_.model.heads[target].blend.parts[p].weight = weights[p];
    for (Blend& blend : fit_.targets[target].without_fold) blend.parts[p].weight = weights[p];
    for (std::size_t v = 0; v < blended.values().size(); ++v) {
      blended.values()[v] += weights[p] * data.held_out[p].values()[v];
    }
  }
  return blended;
}

std::vector<double> LabelledTrainer::importance(std::size_t target, const Context& ctx) const {
  const TargetData& data = target_data_[target];
  std::vector<HeldOut> folds;
  for (std::size_t fold = 0; fold < kFolds; ++fold) {
    const auto inside = indices_where(data.folds.of.size(), [&](std::size_t i) { return data.folds.of[i] == fold; });
    if (inside.empty() || !data.folds.is_test(fold)) continue;
    folds.push_back({&fit_.targets[target].without_fold[fold],
                     sample_examples(select_examples(data.examples, inside), kShuffledRows, ctx)});
  }
  return importance_by_shuffling(folds, largest_first(data.skill, kShuffledColumns), ctx);
}

void LabelledTrainer::prepare_scores(const Matrix& held_out, std::span<const double> importance) {
  LabelledModel& model = fit_.model;
  const TargetData& data = target_data_[0];
  std::vector<float> healthy;
  for (std::size_t i = 0; i < held_out.rows(); ++i) {
    if (data.tested_answers[i] == 0) healthy.push_back(log_odds(held_out.row(i)));
  }
  if (healthy.empty()) throw Error(ErrorCode::fit_failed, "No healthy row could be held out", "Pass --kind table");
  const std::vector<double> series(healthy.begin(), healthy.end());
  const double correlation = model.kind == Kind::series ? correlation_time(series) : 1;
  model.independent_rows = std::max(1.0, static_cast<double>(healthy.size()) / correlation);
  model.calibration = Calibration(healthy, model.independent_rows);

  const std::vector<float>& answers = data.examples.answers;
  const auto rows = indices_where(answers.size(), [&](std::size_t i) { return answers[i] == 0; });
  model.suspects = CauseFinder(select_examples(data.examples, rows), importance);
}

LabelledFit LabelledTrainer::finish(double false_alarm_rate, const Context& ctx) && {
  LabelledModel& model = fit_.model;
  model.false_alarm_rate = false_alarm_rate;
  for (std::size_t t = 0; t < target_data_.size(); ++t) {
    ctx.progress("Weighing the columns");
    const Matrix held_out = weigh(t);
    const std::vector<double> shares = importance(t, ctx);
    for (const std::size_t input : largest_first(shares, shares.size())) {
      if (shares[input] > 0) fit_.targets[t].importance.push_back({model.encoder.column(input), shares[input]});
    }
    if (model.heads[t].target.is_number()) set_range(model.heads[t], held_out, target_data_[t].tested_answers);
    if (model.is_binary()) prepare_scores(held_out, shares);
  }
  return std::move(fit_);
}

}  // namespace andon
