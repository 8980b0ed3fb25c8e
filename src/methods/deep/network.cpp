#include "methods/deep/network.hpp"

#include <algorithm>
#include <utility>

#include "methods/neural/module.hpp"
#include "methods/supervised/predictor.hpp"

namespace andon::methods {
namespace {

constexpr double kValuesAtOnce = 65536;  // in one layer, so that a pass stays in the processor's cache

}  // namespace

Network::Network(const Blueprint& blueprint)
    : Network(blueprint, neural_module().networks().first_weights(blueprint)) {}

Network::Network(const Blueprint& blueprint, const Reader& in) : blueprint_(blueprint) {
  Reader::require(std::cmp_equal(in.count("inputs"), blueprint.inputs), "inputs");
  blueprint_.seed = in.array<std::uint64_t>("seed", 1)[0];
  weights_ = in.array<float>("weights", neural_module().networks().first_weights(blueprint_).size());
  require_finite(weights_, "weights");
}

void Network::save(Writer& out) const {
  out.count("inputs", blueprint_.inputs);
  out.array("seed", std::vector{blueprint_.seed});
  out.array("weights", weights_);
}

Matrix Network::operator()(MatrixView inputs, const Context& ctx) const {
  const Networks& networks = neural_module().networks();
  const double values = tokens_of(blueprint_) * static_cast<double>(blueprint_.width);
  Matrix outputs(inputs.rows, blueprint_.horizon * blueprint_.outputs);
  parallel_blocks(ctx, inputs.rows, static_cast<std::size_t>(std::clamp(kValuesAtOnce / values, 1.0, 512.0)),
                  [&](std::size_t begin, std::size_t end) {
                    const Matrix part = networks.outputs(blueprint_, weights_, Matrix(inputs.slice(begin, end)));
                    std::ranges::copy(part.values(), outputs.row(begin).begin());
                  });
  return outputs;
}

double tokens_of(const Blueprint& blueprint) {
  const auto window = static_cast<double>(blueprint.window);
  const auto steps = window + static_cast<double>(blueprint.horizon);
  const auto inputs = static_cast<double>(blueprint.inputs);
  const auto outputs = static_cast<double>(blueprint.outputs);
  switch (blueprint.design) {
    case Design::dlinear:
      return outputs * steps / 64;
    case Design::patchtst:
      return outputs * std::max(3.0, window / 8);
    case Design::itransformer:
      return inputs;
    case Design::timexer:
      return outputs * std::max(3.0, 1 + window / 16) + inputs;
    case Design::timemixer:
      return 1.75 * window;
    case Design::timesnet:
      return 4 * steps;
    case Design::informer:
    case Design::autoformer:
    case Design::fedformer:
      return window / 2 + steps;
    default:
      return 1;
  }
}

double nanoseconds_of(const Blueprint& blueprint) {
  const auto width = static_cast<double>(blueprint.width);
  const auto inputs = static_cast<double>(blueprint.inputs);
  const auto layers = static_cast<double>(blueprint.layers);
  const auto window = static_cast<double>(blueprint.window);
  if (blueprint.design < Design::dlinear) return 4 * Cost::kKernel * width * (inputs + layers * (width + 20));
  if (blueprint.design == Design::dlinear)
    return inputs * window * (4 + 0.1 * (window + static_cast<double>(blueprint.horizon)));
  const bool across_sensors = blueprint.design == Design::itransformer || blueprint.design == Design::timexer;
  const double attended = across_sensors ? inputs : window + static_cast<double>(blueprint.horizon);
  const double per_token = width * (12 + 0.4 * width) + attended * (2 + 0.1 * width);
  return layers * tokens_of(blueprint) * per_token + window * inputs * (4 + 0.2 * width);
}

}  // namespace andon::methods
