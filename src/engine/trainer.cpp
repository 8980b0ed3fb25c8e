#include "engine/trainer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "baseline/fit.hpp"
#include "core/text.hpp"
#include "engine/series_sample.hpp"
#include "methods/catalogue.hpp"
#include "methods/graph/surroundings.hpp"
#include "numeric/random.hpp"
#include "numeric/statistics.hpp"

namespace andon {
namespace {

constexpr std::size_t kMostRows = 65536;
constexpr std::size_t kMostCells = std::size_t{1} << 24U;
constexpr std::size_t kBridgedRows = 3;  // missing from a series without breaking it
constexpr double kPauseSteps = 30;
constexpr std::size_t kWarmUpRows = 256;  // after which moving averages have forgotten their start
// A short series shows less of its own variety than its count of independent scores suggests.
constexpr double kSeriesCaution = 1.5;

enum Stream : std::uint64_t { kSampling = 1001, kFolding };

DetectorModel unfitted_model(const Table& healthy, Kind kind, const Context& ctx) {
  const double step = kind == Kind::series ? usual_time_step(healthy.times) : 0;
  return {.kind = kind,
          .schema = healthy.schema,
          .encoder = Encoder(healthy, kind, step, ctx),
          .longest_pause = longest_pause(healthy.times, step)};
}

template <class Fitted>
std::shared_ptr<const Fitted> fit_stage(const Step& step, const Training& training, const Context& ctx) {
  return std::static_pointer_cast<const Fitted>(fit_step(step, training, ctx));
}

/// Plans that begin with the same steps share those stages. Returns null if no member begins as `plan` does, up to and
/// including its step `index`.
std::shared_ptr<const Transform> fitted_before(std::span<const Member> members, const Plan& plan, std::size_t index) {
  const std::vector<const Step*> steps = plan.steps();
  const auto same = [](const Step* a, const Step* b) { return *a == *b; };
  for (const Member& member : members) {
    if (index >= member.transforms.size()) continue;
    const std::vector<const Step*> theirs = member.plan.steps();
    if (std::ranges::equal(std::span(steps).first(index + 1), std::span(theirs).first(index + 1), same))
      return member.transforms[index];
  }
  return nullptr;
}

/// A stage holds at most one row of history for each `cols` values of its state.
std::size_t warm_up_rows(const Stage& stage, std::size_t cols) {
  return kWarmUpRows + stage.start().values.size() / cols;
}

}  // namespace

std::size_t most_fitting_rows(std::size_t columns) {
  return std::clamp<std::size_t>(kMostCells / columns, 4096, kMostRows);
}

std::vector<std::size_t> fitting_rows(const Table& table, std::span<const std::size_t> rows, Kind kind,
                                      const std::string& file, const Context& ctx) {
  std::vector<std::size_t> usable;
  std::ranges::copy_if(rows, std::back_inserter(usable), [&](std::size_t row) {
    return std::ranges::any_of(table.values, [&](const auto& column) { return !std::isnan(column[row]); });
  });
  if (usable.size() < kLeastHealthyRows) {
    throw Error(
        ErrorCode::bad_data,
        fmt::format("{} has too few healthy rows to learn from: {} with readings", file, usable.size()),
        fmt::format("Give at least {} healthy rows, and some hundreds for a reliable threshold", kLeastHealthyRows));
  }
  const std::size_t most = most_fitting_rows(table.values.size());
  if (usable.size() <= most) return usable;
  if (kind == Kind::series) return series_sample(table, usable, most);

  std::vector<std::size_t> sample = Random(ctx.seed, kSampling).sample(usable.size(), most);
  std::ranges::sort(sample);
  for (std::size_t& index : sample) index = usable[index];
  return sample;
}

double longest_pause(std::span<const double> times, double usual_step) {
  if (usual_step == 0) return 0;
  std::vector<double> steps(times.size());
  std::adjacent_difference(times.begin(), times.end(), steps.begin());
  return std::max(kPauseSteps * usual_step, 5 * quantile(std::span(steps).subspan(1), 0.95));
}

std::vector<std::size_t> unmarked(std::span<const std::size_t> rows, const std::vector<bool>& marked) {
  std::vector<std::size_t> kept;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (!marked[i]) kept.push_back(rows[i]);
  }
  if (kept.size() < std::max(kLeastHealthyRows, rows.size() / 2)) kept.assign(rows.begin(), rows.end());
  return kept;
}

Trainer::Trainer(const Table& healthy, const std::vector<std::size_t>& rows, Kind kind, const Context& ctx,
                 const FittedBaseline* baseline)
    : fitted_{.model = unfitted_model(healthy, kind, ctx), .rows = rows}, surroundings_(healthy.surroundings) {
  if (surroundings_) row_numbers_ = healthy.row_numbers;
  if (kind == Kind::series) fitted_.model.encoder.fold_angles();
  const DetectorModel& model = fitted_.model;
  const std::vector<std::size_t> order = Random(ctx.seed, kFolding).sample(rows.size(), rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    fitted_.folds.push_back((kind == Kind::series ? i : order[i]) * kFolds / rows.size());
    if (kind != Kind::series || i == 0) continue;
    const bool paused = !healthy.times.empty() && model.is_pause(healthy.times[i - 1], healthy.times[i]);
    const bool skipped =
        healthy.times.empty() && healthy.row_numbers[i] > healthy.row_numbers[i - 1] + kBridgedRows + 1;
    if (paused || skipped || rows[i] - rows[i - 1] > kBridgedRows + 1) encoded_.starts.push_back(i);
  }
  encoded_.levels = model.encoder.levels();
  for (std::size_t s = 0; s < encoded_.starts.size(); ++s) {
    Encoder::State state = model.encoder.start();
    encoded_.rows.append(model.encoder(healthy, encoded_.starts[s], encoded_.end_of(s, rows.size()), state));
  }
  if (kind != Kind::series) return;
  fitted_.model.baseline =
      baseline != nullptr ? baseline->baseline
                          : std::make_shared<const Baseline>(Baseline::bare(model.schema, model.encoder.time_step()));
  if (baseline != nullptr) substitute_residuals(model, baseline->residuals, encoded_.rows);
  break_at_switches();
}

void Trainer::learn_calendar(const Table& table, std::span<const std::size_t> rows, const Context& ctx) {
  if (fitted_.model.kind == Kind::series) fitted_.model.calendar = Calendar(table, rows, ctx);
}

void Trainer::break_at_switches() {
  const Switches& switches = fitted_.model.switches = Switches(encoded_);
  const std::vector<std::size_t> breaks = std::exchange(encoded_.starts, {0});
  for (std::size_t i = 1; i < encoded_.rows.rows(); ++i) {
    if (std::ranges::binary_search(breaks, i) || switches.matches(encoded_.rows.row(i - 1), encoded_.rows.row(i))) {
      encoded_.starts.push_back(i);
    }
  }
}

Training Trainer::without_fold(const Training& training, std::size_t fold) const {
  std::vector<std::size_t> kept;
  Training rest{.graph = training.graph, .withheld = static_cast<std::size_t>(std::ranges::count(fitted_.folds, fold))};
  for (std::size_t i = 0; i < fitted_.folds.size(); ++i) {
    if (fitted_.folds[i] == fold) continue;
    const bool broken = !kept.empty() && (kept.back() + 1 != i || std::ranges::binary_search(training.starts, i));
    if (broken && fitted_.model.kind == Kind::series) rest.starts.push_back(kept.size());
    kept.push_back(i);
  }
  rest.rows = select_rows(training.rows, kept);
  return rest;
}

void Trainer::score_fold(const Scorer& detector, const Training& training, std::size_t fold, std::span<float> scores,
                         const Context& ctx) const {
  std::vector<std::size_t> held;
  for (std::size_t i = 0; i < fitted_.folds.size(); ++i) {
    if (fitted_.folds[i] == fold) held.push_back(i);
  }
  if (fitted_.model.kind != Kind::series) {
    State state = detector.start();
    const Evidence evidence = detector(select_rows(training.rows, held), state, ctx);
    for (std::size_t i = 0; i < held.size(); ++i) scores[held[i]] = evidence.score[i];
    return;
  }
  const std::size_t warm_up = warm_up_rows(detector, training.rows.cols());
  for (std::size_t s = 0; s < training.starts.size(); ++s) {
    const std::size_t begin = std::max(training.starts[s], held.front());
    const std::size_t end = std::min(training.end_of(s, scores.size()), held.back() + 1);
    if (begin >= end) continue;
    const std::size_t first = begin - std::min(warm_up, begin - training.starts[s]);
    State state = detector.start();
    const Evidence evidence = detector(training.rows.view().slice(first, end), state, ctx);
    std::ranges::copy(std::span(evidence.score).last(end - begin), scores.subspan(begin).begin());
  }
}

double Trainer::correlation_rows(std::span<const float> scores) const {
  return fitted_.model.kind == Kind::series ? correlation_time(std::vector<double>(scores.begin(), scores.end())) : 1;
}

void Trainer::add(const Plan& plan, const Context& ctx) {
  Member member{.plan = plan};
  Training training;
  for (const Step* step : plan.steps()) {
    if (step == &plan.detector) break;
    const Training& input = member.transforms.empty() ? encoded_ : training;
    std::shared_ptr<const Transform> transform = fitted_before(fitted_.model.members, plan, member.transforms.size());
    if (!transform) transform = fit_stage<Transform>(*step, input, ctx);
    training = (*member.transforms.emplace_back(std::move(transform)))(input, ctx);
  }

  if (const std::optional<NodeFeatures>& nodes = fitted_.model.nodes) {
    // A contrast is left out if no healthy node has a neighbour.
    const Encoder& encoder = fitted_.model.encoder;
    training.graph = nodes->columns([&](std::size_t column) {
      for (std::size_t input = 0; input < encoder.size(); ++input) {
        if (encoder.column(input) == column) return true;
      }
      return false;
    });
  }
  if (member.convolves()) {
    const Matrix convolved = surroundings_->convolved(row_numbers_, ctx);
    training.graph.convolved = convolved.cols();
    training.rows = side_by_side(training.rows, convolved);
  }

  std::vector<std::shared_ptr<const Scorer>> detectors(kFolds + 1);
  parallel_each(ctx, detectors.size(), [&](std::size_t fold) {
    detectors[fold] = fold < kFolds ? fit_stage<Scorer>(plan.detector, without_fold(training, fold), ctx)
                                    : fit_stage<Scorer>(plan.detector, training, ctx);
  });
  std::vector<float> held_out(training.rows.rows());
  for (std::size_t fold = 0; fold < kFolds; ++fold) score_fold(*detectors[fold], training, fold, held_out, ctx);
  if (!std::ranges::all_of(held_out, [](float score) { return std::isfinite(score); })) {
    throw Error(ErrorCode::fit_failed, "It gave healthy rows scores that are not finite", "");
  }

  if (plan.smoothing) {
    Training scores{.rows = Matrix(held_out.size(), 1 + encoded_.rows.cols()), .starts = training.starts};
    for (std::size_t i = 0; i < held_out.size(); ++i) scores.rows(i, 0) = held_out[i];
    member.smoother = fit_stage<Smoother>(*plan.smoothing, scores, ctx);
    scores = (*member.smoother)(scores, ctx);
    for (std::size_t i = 0; i < held_out.size(); ++i) held_out[i] = scores.rows(i, 0);
  }
  member.calibration = Calibration(held_out, static_cast<double>(held_out.size()) / correlation_rows(held_out));

  for (std::size_t fold = 0; fold <= kFolds; ++fold) {
    member.detector = detectors[fold];
    (fold < kFolds ? fold_members_[fold] : fitted_.model.members).push_back(member);
  }
  fitted_.held_out.push_back(std::move(held_out));
}

CrossFitted Trainer::finish(double false_alarm_rate) && {
  DetectorModel& model = fitted_.model;
  std::vector<float> means(fitted_.rows.size());
  for (std::size_t i = 0; i < means.size(); ++i) {
    for (std::size_t m = 0; m < model.members.size(); ++m)
      means[i] += model.members[m].calibration(fitted_.held_out[m][i]);
    means[i] /= static_cast<float>(model.members.size());
  }
  model.false_alarm_rate = false_alarm_rate;
  model.correlation_rows = correlation_rows(means);
  model.independent_rows = static_cast<double>(means.size()) / model.correlation_rows;
  model.calibration = Calibration(means, model.independent_rows, model.kind == Kind::series ? kSeriesCaution : 0);
  for (std::vector<Member>& members : fold_members_)
    fitted_.without_fold.emplace_back(model).members = std::move(members);
  return std::move(fitted_);
}

ScoredRows CrossFitted::score_out_of_fold(const Table& table, std::size_t begin, std::size_t end, ModelState& state,
                                          const Context& ctx) const {
  std::vector<std::vector<std::size_t>> by_fold(kFolds + 1);  // the last holds the rows that were not fitted on
  auto fitted = static_cast<std::size_t>(std::ranges::lower_bound(rows, begin) - rows.begin());
  for (std::size_t row = begin; row < end; ++row) {
    by_fold[fitted < rows.size() && rows[fitted] == row ? folds[fitted++] : kFolds].push_back(row);
  }

  const bool series = model.kind == Kind::series;
  ScoredRows scored_rows = series ? model.score(table, begin, end, state, ctx)
                                  : ScoredRows(end - begin, table.values.size(), model.members.size());
  for (std::size_t fold = 0; fold < (series ? kFolds : kFolds + 1); ++fold) {
    const std::vector<std::size_t>& wanted = by_fold[fold];
    if (wanted.empty()) continue;
    const DetectorModel& judge = fold < kFolds ? without_fold[fold] : model;
    ModelState fresh = judge.start();
    if (series) {
      std::size_t warm_up = 0;
      for (const Member& member : judge.members) {
        for (const Stage* stage : member.stages())
          warm_up = std::max(warm_up, warm_up_rows(*stage, model.encoder.size()));
      }
      const std::size_t first = wanted.front() - std::min(wanted.front(), warm_up);
      const ScoredRows part = judge.score(table, first, wanted.back() + 1, fresh, ctx);
      for (const std::size_t row : wanted) scored_rows.copy_row(row - begin, part, row - first);
    } else {
      const ScoredRows part = judge.score(table.select(wanted), 0, wanted.size(), fresh, ctx);
      for (std::size_t i = 0; i < wanted.size(); ++i) scored_rows.copy_row(wanted[i] - begin, part, i);
    }
  }
  return scored_rows;
}

}  // namespace andon
