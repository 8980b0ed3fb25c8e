#include "tasks/predict/accuracy.hpp"

#include <algorithm>

#include "engine/metrics.hpp"
#include "numeric/statistics.hpp"

namespace andon {
namespace {

using Rows = std::vector<std::size_t>;

/// Uses the rank sum of Mann and Whitney.
std::optional<double> auroc_of(std::size_t own, const Matrix& chances, const Answers& answers, const Rows& rows) {
  std::vector<double> evidence;
  evidence.reserve(rows.size());
  for (const std::size_t row : rows) {
    const double chance = chances(row, own);
    evidence.push_back(chances.cols() == 2 ? chance / chances(row, 1 - own) : chance);
  }
  const std::vector<double> places = ranks(evidence);
  double members = 0;
  double sum = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (answers[rows[i]] == static_cast<double>(own)) sum += places[i] - members++;
  }
  const double pairs = members * (static_cast<double>(rows.size()) - members);
  return pairs > 0 ? std::optional(sum / pairs) : std::nullopt;
}

Accuracy of_classes(const Target& target, const Matrix& chances, const Answers& answers, const Rows& rows) {
  const std::size_t count = target.classes.size();
  Accuracy found{.rows = rows.size(),
                 .confusion = std::vector(count + 1, std::vector<std::size_t>(count)),
                 .classes = std::vector<ClassAccuracy>(count + 1)};
  for (const std::size_t row : rows) {
    const auto truth = static_cast<std::size_t>(answers[row]);
    const std::size_t named = target.choose(chances.row(row));
    ++found.confusion[truth][named];
    ++found.classes[truth].rows;
    ++found.classes[named].named;
    if (named == truth) ++found.classes[truth].hits;
  }
  const auto occurring = static_cast<double>(std::ranges::count_if(found.classes, &ClassAccuracy::rows));
  std::vector<double> aurocs;
  for (std::size_t c = 0; c <= count; ++c) {
    ClassAccuracy& own = found.classes[c];
    if (own.rows == 0) continue;
    found.accuracy += ratio(own.hits, rows.size());
    found.balanced_accuracy += ratio(own.hits, own.rows) / occurring;
    found.macro_f1 += ratio(2 * own.hits, own.rows + own.named) / occurring;
    if (c < count) own.auroc = auroc_of(c, chances, answers, rows);
    if (own.auroc) aurocs.push_back(*own.auroc);
  }
  found.classes.pop_back();
  found.accuracy_of_commonest =
      ratio(found.classes[std::ranges::max_element(target.shares) - target.shares.begin()].rows, rows.size());
  if (!aurocs.empty()) found.auroc = moments(aurocs).mean;
  return found;
}

Accuracy of_number(const Head& head, const Matrix& estimates, const Answers& answers, const Rows& rows) {
  Accuracy found{.rows = rows.size()};
  const auto count = static_cast<double>(rows.size());
  std::vector<double> actual;
  double squares = 0;
  for (const std::size_t row : rows) {
    const double miss = actual.emplace_back(answers[row]) - head.number(estimates(row, 0));
    squares += miss * miss / count;
    found.mae += std::abs(miss) / count;
    found.mae_of_mean += std::abs(answers[row] - head.target.mean) / count;
    if (miss >= head.below && miss <= head.above) found.coverage += 1 / count;
  }
  found.rmse = std::sqrt(squares);
  if (const double deviation = moments(actual).deviation; deviation > 0)
    found.r2 = 1 - squares / (deviation * deviation);
  return found;
}

}  // namespace

Accuracy measure_accuracy(const Head& head, const Matrix& estimates, const Answers& answers) {
  Rows rows;
  for (std::size_t row = 0; row < answers.size(); ++row) {
    if (!std::isnan(answers[row]) && !std::isnan(estimates(row, 0))) rows.push_back(row);
  }
  if (rows.empty()) return {};
  return head.target.is_number() ? of_number(head, estimates, answers, rows)
                                 : of_classes(head.target, estimates, answers, rows);
}

}  // namespace andon
