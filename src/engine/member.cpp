#include "engine/member.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "methods/catalogue.hpp"
#include "methods/graph/surroundings.hpp"

namespace andon {
namespace {

template <class Fitted>
std::shared_ptr<const Fitted> load_stage(const Step& step, const Reader& in, std::size_t inputs) {
  return std::static_pointer_cast<const Fitted>(load_step(step, in, inputs));
}

}  // namespace

Matrix joined(const Evidence& evidence) {
  Matrix both(evidence.score.size(), 1 + evidence.blame.cols());
  for (std::size_t i = 0; i < both.rows(); ++i) {
    both(i, 0) = evidence.score[i];
    std::ranges::copy(evidence.blame.row(i), both.row(i).begin() + 1);
  }
  return both;
}

std::vector<const Stage*> Member::stages() const {
  std::vector<const Stage*> all;
  all.reserve(transforms.size() + 2);
  for (const auto& transform : transforms) all.push_back(transform.get());
  all.push_back(detector.get());
  if (smoother) all.push_back(smoother.get());
  return all;
}

std::vector<State> Member::start() const {
  std::vector<State> states;
  for (const Stage* stage : stages()) states.push_back(stage->start());
  return states;
}

bool Member::convolves() const { return method_named(plan.detector.method).convolves; }

Evidence Member::score(MatrixView rows, MatrixView convolved, std::vector<State>& states, const Context& ctx) const {
  std::vector<Matrix> outputs(transforms.size());
  const auto input_of = [&](std::size_t stage) { return stage == 0 ? rows : outputs[stage - 1].view(); };
  for (std::size_t t = 0; t < transforms.size(); ++t) outputs[t] = (*transforms[t])(input_of(t), states[t], ctx);
  const MatrixView prepared = input_of(transforms.size());
  State& state = states[transforms.size()];
  Evidence evidence = convolved.cols > 0 && convolves() ? (*detector)(side_by_side(prepared, convolved), state, ctx)
                                                        : (*detector)(prepared, state, ctx);
  for (std::size_t t = transforms.size(); t-- > 0;) {
    evidence.blame = transforms[t]->blame_inputs(input_of(t), std::move(evidence.blame));
  }
  if (smoother) {
    const Matrix smooth = (*smoother)(joined(evidence), states.back(), ctx);
    for (std::size_t i = 0; i < rows.rows; ++i) {
      evidence.score[i] = smooth(i, 0);
      std::ranges::copy(smooth.row(i).subspan(1), evidence.blame.row(i).begin());
    }
  }
  for (float& score : evidence.score) score = calibration(score);
  return evidence;
}

void Member::save(Writer out) const {
  out.text("plan", nlohmann::ordered_json(plan).dump());
  const std::vector<const Step*> steps = plan.steps();
  const std::vector<const Stage*> fitted = stages();
  for (std::size_t s = 0; s < steps.size(); ++s) save_step(*steps[s], *fitted[s], out.append("stages"));
  calibration.save(out.child("calibration"));
}

Member Member::load(const Reader& in, Kind kind, std::size_t inputs) {
  Member member{.plan = validated(parse_plans(in.text("plan")).front(), kind),
                .calibration = Calibration::load(in.child("calibration"))};
  const std::vector<Step*> steps = member.plan.steps();
  const std::vector<Reader> stages = in.list("stages");
  Reader::require(stages.size() == steps.size(), "stages");

  std::size_t width = inputs;
  std::size_t s = 0;
  for (; steps[s] != &member.plan.detector; ++s) {
    width = member.transforms.emplace_back(load_stage<Transform>(*steps[s], stages[s], width))->outputs();
  }
  member.detector = load_stage<Scorer>(*steps[s], stages[s], width);
  if (member.plan.smoothing) member.smoother = load_stage<Smoother>(*steps.back(), stages.back(), 1 + inputs);
  return member;
}

}  // namespace andon
