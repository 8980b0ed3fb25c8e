#include "tasks/predict/probability_calibration.hpp"

#include <algorithm>
#include <cmath>

#include "numeric/linalg.hpp"

namespace andon {
namespace {

constexpr int kMostIterations = 30;
constexpr double kLeastSlope = 0.01;  // keeps the order of the rows, even where it seems no better than chance
constexpr double kSlopePrior = 0.5;   // towards 1; it keeps classes that are fully apart from infinite odds
constexpr double kOffsetPrior = 0.01;
constexpr double kLeastChance = 1e-30;

/// The first of two classes has no margin of its own.
double margin_of(std::span<const float> margins, std::size_t own) {
  if (margins.size() > 1) return margins[own];
  return own == 0 ? 0 : margins[0];
}

}  // namespace

ProbabilityCalibration::ProbabilityCalibration(MatrixView margins, std::span<const float> answers,
                                               std::span<const double> shares)
    : offsets_(shares.size()) {
  for (int step = 0; !shares.empty() && step < kMostIterations && improve(margins, answers);) ++step;
  for (std::size_t c = 0; c < shares.size(); ++c) {
    const auto seen = static_cast<double>(std::ranges::count(answers, static_cast<float>(c)));
    if (seen > 0) offsets_[c] += std::log(shares[c] * static_cast<double>(answers.size()) / seen);
  }
}

void ProbabilityCalibration::chances(std::span<const float> margins, std::span<double> out) const {
  for (std::size_t c = 0; c < out.size(); ++c) out[c] = slope_ * margin_of(margins, c) + offsets_[c];
  const double most = std::ranges::max(out);
  double sum = 0;
  for (double& value : out) sum += value = std::exp(value - most);
  for (double& value : out) value = std::max(value / sum, kLeastChance);
}

double ProbabilityCalibration::loss(MatrixView margins, std::span<const float> answers) const {
  double sum = kSlopePrior * (slope_ - 1) * (slope_ - 1) / 2;
  for (const double offset : offsets_) sum += kOffsetPrior * offset * offset / 2;
  std::vector<double> chance(offsets_.size());
  for (std::size_t i = 0; i < margins.rows; ++i) {
    chances(margins.row(i), chance);
    sum -= std::log(chance[static_cast<std::size_t>(answers[i])]);
  }
  return sum;
}

/// Takes one Newton step, and halves it until it helps. The slope is the last unknown.
bool ProbabilityCalibration::improve(MatrixView margins, std::span<const float> answers) {
  const std::size_t last = offsets_.size();
  Dense gradient(last + 1, 1);
  Dense curvature(last + 1, last + 1);
  for (std::size_t c = 0; c < last; ++c) gradient(c, 0) = (curvature(c, c) = kOffsetPrior) * offsets_[c];
  gradient(last, 0) = (curvature(last, last) = kSlopePrior) * (slope_ - 1);
  std::vector<double> chance(last);
  for (std::size_t i = 0; i < margins.rows; ++i) {
    chances(margins.row(i), chance);
    double mean = 0;
    for (std::size_t c = 0; c < last; ++c) mean += chance[c] * margin_of(margins.row(i), c);
    const auto own = static_cast<std::size_t>(answers[i]);
    gradient(own, 0) -= 1;
    gradient(last, 0) += mean - margin_of(margins.row(i), own);
    for (std::size_t c = 0; c < last; ++c) {
      const double apart = margin_of(margins.row(i), c) - mean;
      gradient(c, 0) += chance[c];
      curvature(c, c) += chance[c];
      for (std::size_t d = 0; d < last; ++d) curvature(c, d) -= chance[c] * chance[d];
      curvature(last, c) = curvature(c, last) += chance[c] * apart;
      curvature(last, last) += chance[c] * apart * apart;
    }
  }
  if (slope_ <= kLeastSlope && gradient(last, 0) > 0) {
    gradient(last, 0) = 0;
    for (std::size_t c = 0; c < last; ++c) curvature(last, c) = curvature(c, last) = 0;
  }
  const Dense step = product(inverse(curvature), gradient);
  const double before = loss(margins, answers);
  for (int halvings = 0; halvings < kMostIterations; ++halvings) {
    ProbabilityCalibration moved = *this;
    for (std::size_t c = 0; c < last; ++c) moved.offsets_[c] -= std::ldexp(step(c, 0), -halvings);
    moved.slope_ = std::max(kLeastSlope, slope_ - std::ldexp(step(last, 0), -halvings));
    if (const double after = moved.loss(margins, answers); after <= before) {
      *this = std::move(moved);
      return before - after > 1e-6 * before;
    }
  }
  return false;
}

Matrix ProbabilityCalibration::operator()(Matrix margins) const {
  if (offsets_.empty()) return margins;
  Matrix result(margins.rows(), offsets_.size());
  std::vector<double> chance(offsets_.size());
  for (std::size_t i = 0; i < margins.rows(); ++i) {
    chances(margins.row(i), chance);
    for (std::size_t c = 0; c < chance.size(); ++c) result(i, c) = static_cast<float>(chance[c]);
  }
  return result;
}

void ProbabilityCalibration::save(Writer out) const {
  out.number("slope", slope_);
  out.array("offsets", offsets_);
}

ProbabilityCalibration::ProbabilityCalibration(const Reader& in, std::size_t classes)
    : slope_(in.number("slope")), offsets_(in.array<double>("offsets", classes)) {
  Reader::require(slope_ > 0 && std::ranges::all_of(offsets_, [](double x) { return std::isfinite(x); }), "offsets");
}

}  // namespace andon
