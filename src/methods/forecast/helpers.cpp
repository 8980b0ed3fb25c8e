#include "methods/forecast/helpers.hpp"

#include <algorithm>
#include <cmath>

#include "methods/forecast/forecaster.hpp"

namespace andon {
namespace {

constexpr double kLeastCorrelation = 0.2;

float dot(std::span<const float> a, std::span<const float> b) {
  float sum = 0;
#pragma omp simd reduction(+ : sum)
  for (std::size_t i = 0; i < a.size(); ++i) sum += a[i] * b[i];
  return sum;
}

}  // namespace

std::vector<Helper> helpers_for(MatrixView rows, std::size_t target, std::size_t window,
                                std::span<const std::size_t> origins, std::span<const double> changes,
                                std::size_t most) {
  const auto readings_of = [&](const Helper& helper) {
    std::vector<float> values;
    values.reserve(origins.size());
    for (const std::size_t origin : origins) values.push_back(rows(row_before(origin, helper.lag), helper.column));
    return values;
  };
  std::vector<Helper> candidates;
  for (std::size_t column = 0; column < rows.cols && most > 0; ++column) {
    const std::size_t furthest = std::clamp<std::size_t>(kMostHelperCandidates / rows.cols, 1, window);
    for (std::size_t lag = 1; lag <= furthest && column != target; ++lag) candidates.push_back({column, lag});
  }
  std::vector<std::vector<float>> rests(candidates.size());
  std::ranges::transform(candidates, rests.begin(), readings_of);
  std::vector<float> unexplained(changes.begin(), changes.end());
  const float negligible = 1e-6F * static_cast<float>(origins.size());
  const auto remove = [&](const std::vector<float>& known) {
    const float length = dot(known, known) + negligible;
    const auto from = [&](std::vector<float>& values) {
      const float share = dot(values, known) / length;
#pragma omp simd
      for (std::size_t i = 0; i < values.size(); ++i) values[i] -= share * known[i];
    };
    std::ranges::for_each(rests, from);
    from(unexplained);
  };
  rests.push_back(readings_of({target, 1}));
  remove(std::vector<float>(origins.size(), 1));
  remove(std::vector(rests.back()));
  rests.pop_back();

  std::vector<Helper> chosen;
  const auto strength = [&](const std::vector<float>& rest) {
    return std::abs(dot(rest, unexplained)) / std::sqrt(dot(rest, rest) + negligible);
  };
  while (chosen.size() < std::min(most, candidates.size())) {
    const auto best = std::ranges::max_element(rests, {}, strength);
    if (strength(*best) <= kLeastCorrelation * std::sqrt(dot(unexplained, unexplained))) break;
    chosen.push_back(candidates[best - rests.begin()]);
    remove(std::vector(*best));
  }
  return chosen;
}

}  // namespace andon
