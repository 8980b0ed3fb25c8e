#include "tasks/predict/blend.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "numeric/linalg.hpp"

namespace andon {
namespace {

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
