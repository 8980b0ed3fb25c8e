#include "methods/supervised/predictor.hpp"

#include <algorithm>
#include <cmath>

namespace andon {

Matrix goals_of(const Training& training, float otherwise) {
  Matrix goals(training.answers.size(), outputs_for(training.classes));
  for (std::size_t i = 0; i < goals.rows(); ++i) {
    const float answer = training.answers[i];
    for (std::size_t k = 0; k < goals.cols(); ++k) {
      const float own_class = training.classes == 2 ? 1 : static_cast<float>(k);
      goals(i, k) = answer == own_class ? 1 : otherwise;
    }
    if (training.classes == 0) goals(i, 0) = answer;
  }
  return goals;
}

float margin_of_share(float share, float caution) {
  share = std::clamp(share, 0.0F, 1.0F);
  return std::log((share + caution) / (1 - share + caution));
}

Matrix shares_of_margins(Matrix margins) {
  for (float& value : margins.values()) value = 1 / (1 + std::exp(-value));
  return margins;
}

std::vector<std::size_t> sample_by_class(std::span<const float> answers, std::size_t classes, std::size_t most,
                                         Random& random) {
  std::vector<std::vector<std::size_t>> groups(std::max<std::size_t>(classes, 1));
  for (std::size_t i = 0; i < answers.size(); ++i) {
    groups[classes == 0 ? 0 : static_cast<std::size_t>(answers[i])].push_back(i);
  }
  std::ranges::stable_sort(groups, {}, &std::vector<std::size_t>::size);
  std::vector<bool> taken(answers.size());
  for (std::size_t g = 0; g < groups.size(); ++g) {
    for (const std::size_t member : random.sample(groups[g].size(), most / (groups.size() - g))) {
      taken[groups[g][member]] = true;
      --most;
    }
  }
  std::vector<std::size_t> rows;
  for (std::size_t i = 0; i < taken.size(); ++i) {
    if (taken[i]) rows.push_back(i);
  }
  return rows;
}

Training select_examples(const Training& training, std::span<const std::size_t> rows) {
  Training part{.rows = select_rows(training.rows, rows), .levels = training.levels, .classes = training.classes};
  part.answers.reserve(rows.size());
  for (const std::size_t row : rows) part.answers.push_back(training.answers[row]);
  return part;
}

Training sample_examples(const Training& training, std::size_t most, const Context& ctx) {
  Random random(ctx.seed);
  return select_examples(training, sample_by_class(training.answers, training.classes, most, random));
}

std::vector<std::uint8_t> stratified_folds(std::span<const float> answers, std::size_t folds, Random& random) {
  std::vector<std::size_t> order = random.sample(answers.size(), answers.size());
  std::ranges::stable_sort(order, {}, [&](std::size_t row) { return answers[row]; });
  std::vector<std::uint8_t> fold_of(order.size());
  for (std::size_t i = 0; i < order.size(); ++i) fold_of[order[i]] = static_cast<std::uint8_t>(i % folds);
  return fold_of;
}

void require_finite(std::span<const float> values, std::string_view key) {
  Reader::require(std::ranges::all_of(values, [](float value) { return std::isfinite(value); }), key);
}

}  // namespace andon
