#include "tasks/predict/folds.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/plan.hpp"
#include "methods/supervised/predictor.hpp"

namespace andon {
namespace {

constexpr double kCommon = 0.05;  // a rarer class may first turn up late, and is then simply missed
constexpr std::size_t kLeastExamples = 2;
constexpr std::size_t kFaultsToLearn = 5;  // one in this many of a class's rows
constexpr std::uint64_t kFoldsStream = 1101;

/// Finds where forward folds can start, so that each common class has both a past and a future. Returns 0 if they
/// cannot.
std::size_t first_tested_row(const Target& target, std::span<const float> answers) {
  std::size_t first = answers.size() / kFolds;
  std::size_t last = answers.size() * 3 / 4;
  std::vector<double> falling = target.shares;
  std::ranges::sort(falling, std::greater{});
  for (std::size_t c = 0; c < target.classes.size(); ++c) {
    if (target.shares[c] < std::min(kCommon, falling[1])) continue;
    std::vector<std::size_t> rows;
    for (std::size_t i = 0; i < answers.size(); ++i) {
      if (answers[i] == static_cast<float>(c)) rows.push_back(i);
    }
    if (rows.size() < 2 * kLeastExamples) return 0;
    first = std::max(first, rows[std::max(kLeastExamples, rows.size() / kFaultsToLearn) - 1] + 1);
    last = std::min(last, rows[rows.size() - kLeastExamples]);
  }
  return first <= last ? first : 0;
}

/// A unit counts as of the rarest class among its rows, or by its first number.
Folds unit_folds(const Target& target, std::span<const float> answers, std::span<const std::uint32_t> units,
                 Random& random) {
  std::vector<float> kinds(std::ranges::max(units) + 1, NAN);
  const auto share = [&](float answer) {
    return target.is_number() ? 0 : target.shares[static_cast<std::size_t>(answer)];
  };
  for (std::size_t i = 0; i < units.size(); ++i) {
    float& kind = kinds[units[i]];
    if (std::isnan(kind) || share(answers[i]) < share(kind)) kind = answers[i];
  }
  const std::vector<std::uint8_t> of_unit = stratified_folds(kinds, kFolds, random);
  Folds folds{Validation::units, std::vector<std::uint8_t>(units.size())};
  std::ranges::transform(units, folds.of.begin(), [&](std::uint32_t unit) { return of_unit[unit]; });
  return folds;
}

/// Moves each unit into the fold of its first row. That fails, and changes nothing, if the units ran side by side.
bool keep_units_whole(std::vector<std::uint8_t>& folds, std::span<const std::uint32_t> units) {
  std::vector<std::uint8_t> of_unit(std::ranges::max(units) + 1);
  for (std::size_t i = units.size(); i-- > 0;) of_unit[units[i]] = folds[i];
  std::vector<std::uint8_t> whole(units.size());
  std::ranges::transform(units, whole.begin(), [&](std::uint32_t unit) { return of_unit[unit]; });
  for (std::size_t fold = 0; fold < kFolds; ++fold) {
    if (2 * std::ranges::count(whole, fold) < std::ranges::count(folds, fold)) return false;
  }
  folds = std::move(whole);
  return true;
}

}  // namespace

Folds make_folds(const Target& target, std::span<const float> answers, std::span<const std::uint32_t> units, Kind kind,
                 const Context& ctx) {
  Folds folds{Validation::forward, std::vector<std::uint8_t>(answers.size())};
  if (const std::size_t first = kind == Kind::series ? first_tested_row(target, answers) : 0; first > 0) {
    for (std::size_t i = first; i < answers.size(); ++i) {
      folds.of[i] = static_cast<std::uint8_t>(1 + (i - first) * (kFolds - 1) / (answers.size() - first));
    }
    if (units.empty() || keep_units_whole(folds.of, units)) return folds;
  }
  Random random(ctx.seed, kFoldsStream);
  if (!units.empty()) return unit_folds(target, answers, units, random);
  if (kind != Kind::series) return {Validation::shuffled, stratified_folds(answers, kFolds, random)};
  ctx.warn(fmt::format(
      "A class of '{}' occurs only early or only late, so the model cannot be checked forward in time. Each "
      "class was cut into stretches instead, which can flatter it. If the rows are merely sorted, pass "
      "--kind table.",
      target.name));
  folds.validation = Validation::stretches;
  std::vector<std::size_t> totals(target.classes.size());
  for (const float answer : answers) ++totals[static_cast<std::size_t>(answer)];
  std::vector<std::size_t> seen(totals.size());
  for (std::size_t i = 0; i < answers.size(); ++i) {
    const auto own = static_cast<std::size_t>(answers[i]);
    folds.of[i] = static_cast<std::uint8_t>(seen[own]++ * kFolds / totals[own]);
  }
  return folds;
}

}  // namespace andon
