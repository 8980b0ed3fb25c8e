#include "tasks/predict/folds.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "core/text.hpp"
#include "data/cells/words.hpp"
#include "engine/plan.hpp"
#include "methods/supervised/predictor.hpp"

namespace andon {
namespace {

constexpr double kRepeatedUnits = 0.9;  // units per row, below which they repeat enough to matter
constexpr double kLargestUnit = 0.3;    // of the rows
// Other text names units if its rows share this much of the answers' variance. Text with fewer values may well be
// an input whose values come again, such as a product, and must share nearly all.
constexpr std::size_t kManyUnits = 64;
constexpr double kSharedByMany = 0.2;
constexpr double kSharedByFew = 0.9;

/// Numbers the different values from 0, in the order in which they first come.
template <class Value, class IsBlank>
std::vector<std::uint32_t> numbered(std::span<const Value> values, IsBlank is_blank) {
  std::map<Value, std::uint32_t> numbers;
  std::vector<std::uint32_t> all;
  all.reserve(values.size());
  std::uint32_t next = 0;
  for (const Value& value : values) {
    all.push_back(is_blank(value) ? next : numbers.try_emplace(value, next).first->second);
    if (all.back() == next) ++next;
  }
  return all;
}

/// Gives the share of the answers' variance that lies between the units, beyond what chance puts there.
double shared_variance(const Units& units, std::span<const double> sizes, std::span<const float> answers,
                       std::size_t classes) {
  const auto rows = static_cast<double>(answers.size());
  double total = 0;
  double within = 0;
  for (std::size_t c = 0; c < std::max<std::size_t>(classes, 1); ++c) {
    std::vector<double> sums(sizes.size());
    double squares = 0;
    for (std::size_t i = 0; i < answers.size(); ++i) {
      const double value = classes == 0 ? answers[i] : static_cast<double>(answers[i] == static_cast<float>(c));
      sums[units.of[i]] += value;
      squares += value * value;
    }
    total += squares - std::pow(std::reduce(sums.begin(), sums.end()), 2) / rows;
    within += squares;
    for (std::size_t unit = 0; unit < sizes.size(); ++unit) within -= sums[unit] * sums[unit] / sizes[unit];
  }
  return total > 0 ? 1 - (within / (rows - static_cast<double>(sizes.size()))) / (total / (rows - 1)) : 0;
}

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

bool named_like_unit(std::string_view name) {
  const std::size_t last = name.find_last_of(" _-.") + 1;
  return data::named_like_id(name) ||
         data::listed(fold(name.substr(last)),
                      "unit part piece workpiece sample specimen lot batch charge heat coil wafer run engine asset "
                      "device machine");
}

Units Units::select(std::span<const std::size_t> rows) const {
  std::vector<std::uint32_t> chosen(rows.size());
  std::ranges::transform(rows, chosen.begin(), [&](std::size_t row) { return of[row]; });
  return {column, numbered<std::uint32_t>(chosen, [](std::uint32_t /*unit*/) { return false; }), named, text};
}

Units units_in(const std::string& column, std::span<const std::string> cells) {
  const bool text =
      std::ranges::any_of(cells, [](const std::string& cell) { return std::ranges::any_of(cell, data::is_letter); });
  return {column, numbered(cells, [](const std::string& cell) { return cell.empty(); }), named_like_unit(column), text};
}

std::vector<Units> possible_units(const Table& table) {
  std::vector<Units> candidates;
  if (!table.ids.empty()) candidates.emplace_back(units_in(table.schema.id.value_or("id"), table.ids)).named = true;
  for (std::size_t column = 0; column < table.values.size(); ++column) {
    const ColumnSpec& spec = table.schema.columns[column];
    const std::span<const double> values = table.values[column];
    if (std::ranges::any_of(values, [](double value) { return value > std::floor(value); })) continue;
    const bool named = named_like_unit(spec.name) && spec.unit.empty();
    const bool text = spec.type == ColumnType::category;
    // Other whole numbers name units only if they come in runs, which a measurement seldom does.
    const auto changes = std::transform_reduce(values.begin() + 1, values.end(), values.begin(), std::size_t{0},
                                               std::plus{}, [](double a, double b) { return a == b ? 0U : 1U; });
    if (named || text || 3 * changes < 2 * values.size())
      candidates.push_back({spec.name, numbered(values, [](double value) { return std::isnan(value); }), named, text});
  }
  return candidates;
}

Units choose_units(std::span<const Units> candidates, std::span<const std::size_t> rows, std::span<const float> answers,
                   std::size_t classes) {
  const auto count = static_cast<double>(rows.size());
  Units best;
  double most_shared = -HUGE_VAL;
  for (const Units& candidate : candidates) {
    Units units = candidate.select(rows);
    std::vector<double> sizes(std::ranges::max(units.of) + 1);
    for (const std::uint32_t unit : units.of) ++sizes[unit];
    if (sizes.size() < kFolds || static_cast<double>(sizes.size()) > kRepeatedUnits * count ||
        std::ranges::max(sizes) > kLargestUnit * count)
      continue;
    const double shared = shared_variance(units, sizes, answers, classes);
    const double needed = sizes.size() > kManyUnits ? kSharedByMany : kSharedByFew;
    const bool in_runs = std::ranges::is_sorted(units.of);
    const bool are_units = sizes.size() < kLeastUnits ? units.named && shared >= needed
                                                      : units.named || in_runs || (units.text && shared >= needed);
    if (!are_units || shared <= most_shared) continue;
    most_shared = shared;
    best = std::move(units);
  }
  return best;
}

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
