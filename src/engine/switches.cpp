#include "engine/switches.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "numeric/statistics.hpp"

namespace andon {
namespace {

// A column's usual jump is the 90th percentile of its jumps, and at least this share of its deviation.
constexpr double kLeastUsualJump = 0.05;
constexpr float kLargeJump = 5;  // usual jumps
constexpr float kNoiseJump = 2;
constexpr std::size_t kLastingRows = 5;
constexpr double kMostShare = 0.02;  // of the rows; the detectors learn commoner jumps themselves
constexpr std::size_t kMostKept = 64;
constexpr double kLeastCosine = 0.95;
constexpr double kSizeRatio = 2;

double dot(std::span<const float> a, std::span<const float> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0, std::plus{}, std::multiplies<double>{});
}

bool alike(std::span<const float> a, std::span<const float> b) {
  const auto [smaller, larger] = std::minmax({std::sqrt(dot(a, a)), std::sqrt(dot(b, b))});
  return larger <= kSizeRatio * smaller && dot(a, b) > kLeastCosine * smaller * larger;
}

}  // namespace

Switches::Switches(const Training& healthy) : factors_(healthy.rows.cols()) {
  for (std::size_t j = 0; j < factors_.size(); ++j) {
    std::vector<double> values = column_of(healthy.rows, j);
    const double deviation = moments(values).deviation;
    if (healthy.is_category(j) || !(deviation > 1e-30)) continue;
    for (std::size_t i = 0; i + 1 < values.size(); ++i) values[i] = std::abs(values[i + 1] - values[i]);
    values.pop_back();
    factors_[j] = static_cast<float>(1 / std::max(quantile(values, 0.9), kLeastUsualJump * deviation));
  }

  std::vector<std::vector<float>> found;
  for (const MatrixView rows : healthy.stretches()) {
    for (std::size_t i = kLastingRows; i + kLastingRows < rows.rows; ++i) {
      if (!is_large(rows.row(i - 1), rows.row(i))) continue;
      std::vector<float> step = jump(rows.row(i - 1), rows.row(i));
      const std::vector<float> lasting = jump(rows.row(i - kLastingRows), rows.row(i + kLastingRows));
      if (2 * dot(step, lasting) > dot(step, step)) found.push_back(std::move(step));
    }
  }
  if (static_cast<double>(found.size()) > kMostShare * static_cast<double>(healthy.rows.rows())) return;
  for (const std::vector<float>& step : found) {
    bool known = jumps_.rows() == kMostKept;
    for (std::size_t k = 0; k < jumps_.rows() && !known; ++k) known = alike(step, jumps_.row(k));
    if (!known && std::ranges::count_if(found, [&](const auto& other) { return alike(step, other); }) > 1) {
      jumps_.append({step.data(), 1, step.size(), step.size()});
    }
  }
}

bool Switches::is_large(std::span<const float> before, std::span<const float> after) const {
  for (std::size_t j = 0; j < factors_.size(); ++j) {
    if (std::abs(after[j] - before[j]) * factors_[j] > kLargeJump) return true;
  }
  return false;
}

std::vector<float> Switches::jump(std::span<const float> before, std::span<const float> after) const {
  std::vector<float> step(factors_.size());
  for (std::size_t j = 0; j < step.size(); ++j) {
    const float size = (after[j] - before[j]) * factors_[j];
    if (std::abs(size) > kNoiseJump) step[j] = size;
  }
  return step;
}

bool Switches::matches(std::span<const float> before, std::span<const float> after) const {
  if (jumps_.rows() == 0 || !is_large(before, after)) return false;
  const std::vector<float> step = jump(before, after);
  for (std::size_t k = 0; k < jumps_.rows(); ++k) {
    if (alike(step, jumps_.row(k))) return true;
  }
  return false;
}

void Switches::save(Writer out) const {
  if (jumps_.rows() == 0) return;
  out.array("factors", factors_);
  jumps_.save(out, "jumps");
}

Switches::Switches(const Reader& in, std::size_t cols) {
  if (!in.has("factors")) return;
  factors_ = in.array<float>("factors", cols);
  jumps_ = Matrix::load(in, "jumps", cols);
}

}  // namespace andon
