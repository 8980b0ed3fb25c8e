// A multilayer perceptron for labelled tasks.
#include "methods/deep/input_range.hpp"
#include "methods/deep/training.hpp"
#include "methods/supervised/predictor.hpp"

namespace andon::methods::mlp {
namespace {

constexpr Param<int> kWidth = width_param(64);

Blueprint blueprint_of(std::size_t inputs, std::size_t outputs, const Params& params) {
  return {.design = Design::mlp,
          .inputs = static_cast<std::int64_t>(inputs),
          .outputs = static_cast<std::int64_t>(outputs),
          .width = params[kWidth],
          .layers = params[kLayers]};
}

class Perceptron final : public Predictor {
 public:
  Perceptron(InputRange range, Network network) : range_(std::move(range)), network_(std::move(network)) {}

  std::size_t outputs() const override { return network_.blueprint().outputs; }
  Matrix predict(MatrixView rows, const Context& ctx) const override { return network_(range_(rows), ctx); }

  void save(Writer& out) const override {
    out.count("outputs", outputs());
    range_.save(out);
    network_.save(out);
  }

 private:
  InputRange range_;
  Network network_;
};

StagePtr fit(const Training& training, const Params& params, const Context& ctx) {
  const InputRange range(training.rows);
  const Matrix rows = range(training.rows);
  const Matrix goals = goals_of(training, 0);
  Blueprint blueprint = blueprint_of(rows.cols(), goals.cols(), params);
  blueprint.classifies = training.classes > 0;
  blueprint.seed = ctx.seed;
  return std::make_shared<Perceptron>(range, train(blueprint, training_set_of(rows, goals), params, ctx));
}

StagePtr load(const Reader& in, const Params& params, std::size_t inputs) {
  const std::size_t outputs = in.count("outputs", kMostClasses);
  Reader::require(outputs > 0, "outputs");
  return std::make_shared<Perceptron>(InputRange(in, inputs), Network(blueprint_of(inputs, outputs, params), in));
}

Cost cost(Shape shape, const Params& params) {
  return training_cost(blueprint_of(static_cast<std::size_t>(shape.cols), 1, params), shape.rows, params);
}

}  // namespace

Method mlp() {
  return {.name = "mlp",
          .aliases = {"mlpclassifier", "mlpregressor", "perceptron"},
          .role = Role::predictor,
          .summary = "A small neural network; follows smooth interplay, given thousands of rows.",
          .deep = true,
          .params = {kWidth, kLayers, kSteps, kBatch, kRate},
          .cost = cost,
          .fit = fit,
          .load = load};
}

}  // namespace andon::methods::mlp
