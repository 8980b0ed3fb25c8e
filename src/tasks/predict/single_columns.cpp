#include "tasks/predict/single_columns.hpp"

#include <algorithm>
#include <cmath>

#include "methods/supervised/predictor.hpp"
#include "numeric/statistics.hpp"

namespace andon {
namespace {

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

}  // namespace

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

}  // namespace andon
