#include "engine/curve_trainer.hpp"

#include <algorithm>
#include <cmath>

#include "methods/catalogue.hpp"
#include "numeric/column_moments.hpp"

namespace andon {
namespace {

/// Held-out scores over so many times their median are not learnt from.
constexpr double kGrossInHistory = 10;
constexpr double kGrossAmongFaults = 3;
/// What a history shows more often than this is part of it.
constexpr double kRareInHistory = 0.05;
constexpr double kCoreShare = 0.6;
constexpr int kConcentrationSteps = 3;
constexpr double kLeastForChannelLimits = 50;  // items
constexpr double kBeyondChannelLimit = 3;      // items, or else a hundredth of them

std::vector<double> kept_of(std::span<const float> values, const std::vector<bool>& is_kept) {
  std::vector<double> kept;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (is_kept[i]) kept.push_back(values[i]);
  }
  return kept;
}

double quantile_of(std::span<const float> values, double share) {
  std::vector<double> copy(values.begin(), values.end());
  return quantile(copy, share);
}

std::vector<bool> at_most(std::span<const float> scores, double limit) {
  std::vector<bool> is_kept(scores.size());
  for (std::size_t i = 0; i < scores.size(); ++i) is_kept[i] = scores[i] <= limit;
  return is_kept;
}

double independent_among(std::span<const double> scores) {
  return std::max(1.0, static_cast<double>(scores.size()) / correlation_time(scores));
}

Calibration calibration_on(std::span<const double> scores) {
  return {std::vector<float>(scores.begin(), scores.end()), independent_among(scores)};
}

std::vector<float> channel_limits_of(const Matrix& parts, const std::vector<bool>& is_kept, double usual_score) {
  const auto count = static_cast<double>(std::ranges::count(is_kept, true));
  std::vector<float> limits;
  for (std::size_t c = 0; c < parts.cols() && count >= kLeastForChannelLimits; ++c) {
    const std::vector<double> column = column_of(parts, c);
    std::vector<double> kept = kept_of(std::vector<float>(column.begin(), column.end()), is_kept);
    const double least = std::max(usual_score, 1.0) / (2 * std::sqrt(parts.cols()));  // for one that never moves
    limits.push_back(
        static_cast<float>(std::max(quantile(kept, std::min(0.99, 1 - kBeyondChannelLimit / count)), least)));
  }
  return limits;
}

}  // namespace

CurveTrainer::CurveTrainer(std::span<const Curves> items, CurveShape shape, std::size_t run, bool vouched_for)
    : items_(items),
      vouched_for_(vouched_for),
      fitted_{.detector = {.shape = std::move(shape)},
              .is_kept = std::vector(items.size(), true),
              .is_doubtful = std::vector(items.size(), false)} {
  fitted_.without_fold.assign(kFolds, fitted_.detector);
  run = std::clamp<std::size_t>(run, 1, items.size() / kFolds);
  for (std::size_t i = 0; i < items.size(); ++i) fitted_.folds.push_back(i / run % kFolds);
}

CurveTrainer::CrossFit CurveTrainer::cross_fit(const CurveMember& blank, const Matrix& measured,
                                               const std::vector<bool>& is_kept, const Context& ctx) const {
  CrossFit fit{.parts = Matrix(items_.size(), blank.features.back().channel + 1),
               .scores = std::vector<float>(items_.size())};
  parallel_each(ctx, fit.members.size(), [&](std::size_t fold) {
    std::vector<std::size_t> seen;
    std::vector<std::size_t> held;
    for (std::size_t i = 0; i < items_.size(); ++i) {
      if (fitted_.folds[i] == fold) held.push_back(i);
      if (fitted_.folds[i] != fold && is_kept[i]) seen.push_back(i);
    }
    const Matrix rows = select_rows(measured, seen);
    CurveMember& member = fit.members[fold] = blank;
    for (const auto [mean, deviation] : column_moments(rows)) {
      member.spreads.push_back(
          static_cast<float>(std::hypot(deviation, member.features[member.centres.size()].resolution)));
      member.centres.push_back(static_cast<float>(mean));
    }
    member.scorer = std::static_pointer_cast<const Scorer>(
        fit_step(member.plan.detector, {.rows = member.scaled(rows), .withheld = held.size()}, ctx));
    if (held.empty()) return;
    State state = member.scorer->start();
    const Evidence evidence = (*member.scorer)(member.scaled(select_rows(measured, held)), state, ctx);
    for (std::size_t k = 0; k < held.size(); ++k) {
      std::ranges::copy(member.channel_parts(evidence, k), fit.parts.row(held[k]).begin());
      fit.scores[held[k]] = evidence.score[k];
    }
  });
  if (!std::ranges::all_of(fit.scores, [](float score) { return std::isfinite(score); }))
    throw Error(ErrorCode::fit_failed, "It gave healthy items scores that are not finite", "");
  return fit;
}

/// One glitch in the history would stretch the calibration's tail over every lesser fault. Faults that resemble each
/// other also hide each other, so where there may be many, the fit first closes in on the most alike of the items
/// (the concentration steps of Rousseeuw and Van Driessen, 1999).
std::vector<bool> CurveTrainer::screen(const CurveMember& blank, const Matrix& measured, std::vector<float> scores,
                                       const Context& ctx) {
  for (int step = 0; step < kConcentrationSteps && !vouched_for_; ++step)
    scores = cross_fit(blank, measured, at_most(scores, quantile_of(scores, kCoreShare)), ctx).scores;
  const double usual = std::max(quantile_of(scores, 0.5), 1.0);
  if (!vouched_for_) return at_most(scores, std::max(kGrossAmongFaults * usual, quantile_of(scores, kCoreShare)));
  for (std::size_t i = 0; i < scores.size(); ++i)
    fitted_.is_doubtful[i] = fitted_.is_doubtful[i] || scores[i] > kGrossInHistory * usual;
  return at_most(scores, std::max(kGrossInHistory * usual, quantile_of(scores, 1 - kRareInHistory)));
}

void CurveTrainer::add(const Plan& plan, const Context& ctx) {
  const CurveFeatures& features = *method_named(plan.features.method).curve_features;
  const CurveMember blank{.plan = plan, .features = features.list(fitted_.detector.shape, plan.features.params)};
  Matrix measured(items_.size(), blank.features.size());
  parallel_each(ctx, items_.size(), [&](std::size_t i) {
    std::vector<float> values;
    features.measure(items_[i], plan.features.params, values);
    std::ranges::copy(values, measured.row(i).begin());
  });

  CrossFit fit = cross_fit(blank, measured, fitted_.is_kept, ctx);
  std::vector<bool> is_kept = screen(blank, measured, fit.scores, ctx);
  for (std::size_t i = 0; i < is_kept.size(); ++i) is_kept[i] = is_kept[i] && fitted_.is_kept[i];
  if (2 * static_cast<std::size_t>(std::ranges::count(is_kept, true)) <= items_.size()) is_kept = fitted_.is_kept;
  if (is_kept != fitted_.is_kept) fit = cross_fit(blank, measured, is_kept, ctx);
  CurveMember& whole = fit.members.back();
  whole.channel_limits = channel_limits_of(fit.parts, is_kept, quantile_of(fit.scores, 0.5));
  for (std::size_t i = 0; i < items_.size(); ++i) fit.scores[i] = whole.combined(fit.parts.row(i));
  whole.calibration = calibration_on(kept_of(fit.scores, is_kept));
  for (float& score : fit.scores) score = whole.calibration(score);

  for (std::size_t fold = 0; fold < kFolds; ++fold) {
    fit.members[fold].channel_limits = whole.channel_limits;
    fit.members[fold].calibration = whole.calibration;
    fitted_.without_fold[fold].members.push_back(std::move(fit.members[fold]));
  }
  fitted_.detector.members.push_back(std::move(whole));
  fitted_.is_kept = std::move(is_kept);
  held_out_.push_back(std::move(fit.scores));
}

FittedCurves CurveTrainer::finish() && {
  std::vector<float> highest(items_.size());
  for (const std::vector<float>& scores : held_out_)
    std::ranges::transform(scores, highest, highest.begin(), [](float a, float b) { return std::max(a, b); });
  const std::vector<double> kept = kept_of(highest, fitted_.is_kept);
  fitted_.detector.independent_items = independent_among(kept);
  fitted_.detector.calibration = calibration_on(kept);
  for (CurveDetector& detector : fitted_.without_fold) detector.calibration = fitted_.detector.calibration;
  return std::move(fitted_);
}

}  // namespace andon
