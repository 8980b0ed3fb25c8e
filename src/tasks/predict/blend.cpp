#include "tasks/predict/blend.hpp"

#include <nlohmann/json.hpp>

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

constexpr std::size_t kPicks = 20;

double miss(std::span<const float> estimate, float answer, std::size_t k) {
  if (estimate.size() == 1) return estimate[0] - answer;
  return estimate[k] - (static_cast<float>(k) == answer ? 1.0 : 0.0);
}

Blend::Part load_part(const Reader& in, Kind kind, std::size_t inputs, std::size_t classes) {
  Blend::Part part{.plan = validated(parse_plans(in.text("plan")).front(), kind, Role::predictor),
                   .odds = ProbabilityCalibration(in.child("odds"), classes)};
  const double weight = in.number("weight");
  Reader::require(weight > 0 && weight <= 1, "weight");
  part.weight = static_cast<float>(weight);
  const std::vector<Step*> steps = part.plan.steps();
  const std::vector<Reader> stages = in.list("stages");
  Reader::require(stages.size() == steps.size(), "stages");
  for (std::size_t s = 0; s + 1 < steps.size(); ++s) {
    part.transforms.push_back(std::static_pointer_cast<const Transform>(load_step(*steps[s], stages[s], inputs)));
    inputs = part.transforms.back()->outputs();
  }
  part.predictor = std::static_pointer_cast<const Predictor>(load_step(*steps.back(), stages.back(), inputs));
  Reader::require(part.predictor->outputs() == outputs_for(classes), "outputs");
  return part;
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

Matrix Blend::operator()(MatrixView rows, const Context& ctx) const {
  Matrix sum;
  for (const Part& part : parts) {
    Matrix prepared(rows);
    for (const auto& transform : part.transforms) {
      State state = transform->start();
      prepared = (*transform)(prepared, state, ctx);
    }
    const Matrix own = part.odds(part.predictor->predict(prepared, ctx));
    if (sum.cols() == 0) sum = Matrix(own.rows(), own.cols());
    for (std::size_t v = 0; v < own.values().size(); ++v) sum.values()[v] += part.weight * own.values()[v];
  }
  return sum;
}

void Blend::save(Writer out) const {
  for (const Part& part : parts) {
    Writer saved = out.append("parts");
    saved.text("plan", nlohmann::ordered_json(part.plan).dump());
    const std::vector<const Step*> steps = part.plan.steps();
    for (std::size_t s = 0; s < part.transforms.size(); ++s) {
      save_step(*steps[s], *part.transforms[s], saved.append("stages"));
    }
    save_step(part.plan.detector, *part.predictor, saved.append("stages"));
    part.odds.save(saved.child("odds"));
    saved.number("weight", part.weight);
  }
}

Blend Blend::load(const Reader& in, Kind kind, std::size_t inputs, std::size_t classes) {
  Blend blend;
  for (const Reader& part : in.list("parts")) blend.parts.push_back(load_part(part, kind, inputs, classes));
  Reader::require(!blend.parts.empty(), "parts");
  return blend;
}

double squared_error(std::span<const float> estimate, float answer) {
  double sum = 0;
  for (std::size_t k = 0; k < estimate.size(); ++k) sum += std::pow(miss(estimate, answer, k), 2);
  return sum;
}

std::vector<float> blend_weights(std::span<const Matrix> estimates, std::span<const float> answers) {
  const std::size_t count = estimates.size();
  Dense shared_error(count, count);
  for (std::size_t i = 0; i < answers.size(); ++i) {
    for (std::size_t k = 0; k < estimates[0].cols(); ++k) {
      for (std::size_t a = 0; a < count; ++a) {
        const double own = miss(estimates[a].row(i), answers[i], k);
        for (std::size_t b = 0; b < count; ++b) shared_error(a, b) += own * miss(estimates[b].row(i), answers[i], k);
      }
    }
  }
  std::vector<float> picks(count, 1);
  std::vector<double> added_error(count);
  for (std::size_t pick = 0; pick < kPicks; ++pick) {
    for (std::size_t a = 0; a < count; ++a) {
      added_error[a] = shared_error(a, a);
      for (std::size_t b = 0; b < count; ++b) added_error[a] += 2 * picks[b] * shared_error(a, b);
    }
    ++picks[std::ranges::min_element(added_error) - added_error.begin()];
  }
  for (float& weight : picks) weight /= static_cast<float>(count + kPicks);
  return picks;
}

}  // namespace andon
