#include <algorithm>
#include <cmath>
#include <numeric>

#include "methods/method.hpp"

namespace andon::methods::one_hot {
namespace {

// Scaling leaves a column alone that was constant in training, so a level never seen there stands out by this much.
constexpr float kOtherLevel = 10;
constexpr std::uint32_t kMostLevels = 4096;
// Later steps cost up to the cube of their columns, and a fault in one sensor drowns among thousands of them.
constexpr std::size_t kMostAddedColumns = 128;
constexpr std::size_t kMostTellingColumns = 1024;  // of categories that bear on a predictor's answer
constexpr double kTelling = 5;                     // deviations above what an unrelated category reaches

class OneHot final : public Transform {
 public:
  /// A category that has `rarities`, one for each level and one for any other, stays one column and gives those.
  OneHot(std::vector<std::uint32_t> levels, std::vector<std::vector<float>> rarities)
      : levels_(std::move(levels)), rarities_(std::move(rarities)) {
    for (std::size_t j = 0; j < levels_.size(); ++j) sources_.insert(sources_.end(), width(j), j);
  }

  std::size_t outputs() const override { return sources_.size(); }
  void save(Writer& out) const override {
    out.array("levels", levels_);
    for (std::size_t j = 0; j < levels_.size(); ++j) {
      if (rarities_[j].empty()) continue;
      Writer saved = out.append("by_rarity");
      saved.count("column", j);
      saved.array("rarities", rarities_[j]);
    }
  }

  Matrix blame_inputs(MatrixView inputs, Matrix blame) const override {
    if (outputs() == inputs.cols) return blame;
    Matrix merged(inputs.rows, inputs.cols);
    for (std::size_t i = 0; i < inputs.rows; ++i) {
      for (std::size_t k = 0; k < outputs(); ++k)
        merged(i, sources_[k]) = std::max(merged(i, sources_[k]), blame(i, k));
    }
    return merged;
  }

 private:
  std::size_t width(std::size_t column) const { return rarities_[column].empty() ? levels_[column] + 1 : 1; }

  Matrix apply(MatrixView rows, State& /*state*/, const Context& /*ctx*/) const override {
    if (std::ranges::max(levels_) == 0) return Matrix(rows);
    Matrix result(rows.rows, outputs());
    for (std::size_t i = 0; i < rows.rows; ++i) {
      float* out = result.row(i).data();
      for (std::size_t j = 0; j < rows.cols; ++j) {
        const float value = rows(i, j);
        const bool known = value >= 0 && value < static_cast<float>(levels_[j]);
        const std::size_t level = known ? static_cast<std::size_t>(value) : levels_[j];
        if (levels_[j] == 0 || std::isnan(value)) {
          std::fill_n(out, width(j), value);
        } else if (!rarities_[j].empty()) {
          *out = rarities_[j][level];
        } else {
          out[level] = known ? 1 : kOtherLevel;
        }
        out += width(j);
      }
    }
    return result;
  }

  std::vector<std::uint32_t> levels_;
  std::vector<std::vector<float>> rarities_;
  std::vector<std::size_t> sources_;
};

/// Calls `visit` with each row that has a level in a category's column, and that level.
template <class Visit>
void for_each_level(const Training& training, std::size_t column, Visit visit) {
  for (std::size_t i = 0; i < training.rows.rows(); ++i) {
    const float value = training.rows(i, column);
    if (value >= 0) visit(i, std::min<std::size_t>(static_cast<std::size_t>(value), training.levels[column]));
  }
}

/// The negative logarithm of each level's count. A level that the rows lack is rarer than any that they have.
std::vector<float> rarities_of(const Training& training, std::size_t column) {
  std::vector<float> counts(training.levels[column] + 1);
  for_each_level(training, column, [&](std::size_t /*row*/, std::size_t level) { ++counts[level]; });
  for (float& count : counts) count = count > 0 ? -std::log(count) : kOtherLevel;
  return counts;
}

/// How far the answers differ between the levels: a chi-squared sum, in deviations above its mean by chance.
double bearing_on_answers(const Training& training, std::size_t column) {
  if (training.answers.empty()) return 0;
  const std::size_t outputs = std::max<std::size_t>(training.classes, 1);
  Matrix sums(training.levels[column] + 1, outputs);
  std::vector<double> counts(sums.rows());
  std::vector<double> totals(outputs);
  for_each_level(training, column, [&](std::size_t row, std::size_t level) {
    const float answer = training.answers[row];
    const std::size_t output = training.classes > 0 ? static_cast<std::size_t>(answer) : 0;
    sums(level, output) += training.classes > 0 ? 1 : answer;
    totals[output] += training.classes > 0 ? 1 : answer;
    ++counts[level];
  });
  const double rows = std::reduce(counts.begin(), counts.end());
  double sum = 0;
  for (std::size_t level = 0; level < counts.size(); ++level) {
    for (std::size_t output = 0; output < outputs && counts[level] > 0; ++output) {
      const double expected = counts[level] * totals[output] / rows;
      const double variance = training.classes > 0 ? expected : counts[level];  // numbers are standardised
      if (variance > 0) sum += std::pow(sums(level, output) - expected, 2) / variance;
    }
  }
  const auto freedom = static_cast<double>(training.levels[column] * std::max<std::size_t>(outputs - 1, 1));
  return (sum - freedom) / std::sqrt(2 * freedom);
}

StagePtr fit(const Training& training, const Params& /*params*/, const Context& /*ctx*/) {
  std::vector<std::uint32_t> levels = training.levels;
  levels.resize(training.rows.cols());
  std::vector<std::size_t> order(levels.size());
  std::iota(order.begin(), order.end(), 0);
  // Operating modes have few levels, and codes have many.
  std::ranges::stable_sort(order, {}, [&](std::size_t j) { return levels[j]; });
  std::vector<std::vector<float>> rarities(levels.size());
  std::size_t added = 0;
  std::size_t telling = 0;
  for (const std::size_t j : order) {
    if (added + levels[j] <= kMostAddedColumns) {
      added += levels[j];
    } else if (telling + levels[j] <= kMostTellingColumns && bearing_on_answers(training, j) > kTelling) {
      telling += levels[j];
    } else {
      rarities[j] = rarities_of(training, j);
    }
  }
  return std::make_shared<OneHot>(std::move(levels), std::move(rarities));
}

StagePtr load(const Reader& in, const Params& /*params*/, std::size_t inputs) {
  auto levels = in.array<std::uint32_t>("levels", inputs);
  Reader::require(std::ranges::max(levels) <= kMostLevels, "levels");
  std::vector<std::vector<float>> rarities(inputs);
  for (const Reader& saved : in.list("by_rarity")) {
    const std::size_t column = saved.count("column", inputs - 1);
    rarities[column] = saved.array<float>("rarities", levels[column] + 1);
  }
  return std::make_shared<OneHot>(std::move(levels), std::move(rarities));
}

}  // namespace

Method one_hot() {
  return {.name = "one_hot",
          .aliases = {"onehotencoder", "categories"},
          .role = Role::prepare,
          .summary = "Gives each level of a category a column, and rare or new levels one more.",
          .needs = 0,
          .provides = kNumeric,
          .format = 2,
          .fit = fit,
          .load = load};
}

}  // namespace andon::methods::one_hot
