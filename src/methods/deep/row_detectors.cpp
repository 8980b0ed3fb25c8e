// The deep detectors for single rows. Their designs are in modules/neural/networks/tables.cpp.
#include <cmath>
#include <numeric>

#include "methods/deep/input_range.hpp"
#include "methods/deep/training.hpp"

#include "numeric/neighbours.hpp"
#include "numeric/statistics.hpp"

namespace andon::methods::row_detectors {
namespace {

constexpr Param<int> kWidth = width_param(64);
// Autoencoders do as well with few passes at a higher rate.
constexpr double kRebuildingPasses = 12;
constexpr Param<double> kRebuildingRate{kRate.name, 0.015, kRate.least, kRate.most, kRate.doc};
constexpr float kLeastCentre = 0.1F;  // Ruff et al.: a coordinate near zero is met by zero weights

Blueprint blueprint_of(Design design, std::size_t inputs, const Params& params, std::uint64_t seed = 0) {
  const auto columns = static_cast<std::int64_t>(inputs);
  // Deep SVDD has no offsets, and would put the mean row at zero whatever it learnt. So it takes both signs of
  // each column, shifted to be positive.
  const bool svdd = design == Design::deep_svdd;
  return {.design = design,
          .inputs = svdd ? 2 * columns : columns,
          .outputs = svdd ? params[kWidth] / 2 : columns,
          .width = params[kWidth],
          .layers = params[kLayers],
          .seed = seed};
}

class Reconstruction final : public Scorer {
 public:
  Reconstruction(InputRange range, Network network) : range_(std::move(range)), network_(std::move(network)) {}

  void save(Writer& out) const override {
    range_.save(out);
    network_.save(out);
  }

 private:
  Evidence score(MatrixView rows, State& /*state*/, const Context& ctx) const override {
    const Matrix rebuilt = network_(range_(rows), ctx);
    Evidence evidence(rows.rows, rows.cols);
    for (std::size_t i = 0; i < rows.rows; ++i) {
      for (std::size_t j = 0; j < rows.cols; ++j) evidence.blame(i, j) = std::pow(rows(i, j) - rebuilt(i, j), 2.0F);
      evidence.score[i] = std::sqrt(std::reduce(evidence.blame.row(i).begin(), evidence.blame.row(i).end()));
    }
    return evidence;
  }

  InputRange range_;
  Network network_;
};

template <Design kDesign>
StagePtr fit_reconstruction(const Training& training, const Params& params, const Context& ctx) {
  const InputRange range(training.rows);
  const Matrix rows = range(training.rows);
  TrainingSet training_set = training_set_of(rows, rows);
  training_set.most_passes = kRebuildingPasses;
  Params settings = params;
  settings.values.emplace(kRebuildingRate.name, kRebuildingRate.preset);
  return std::make_shared<Reconstruction>(
      range, train(blueprint_of(kDesign, rows.cols(), params, ctx.seed), training_set, settings, ctx));
}

template <Design kDesign>
StagePtr load_reconstruction(const Reader& in, const Params& params, std::size_t inputs) {
  return std::make_shared<Reconstruction>(InputRange(in, inputs), Network(blueprint_of(kDesign, inputs, params), in));
}

Matrix both_signs(MatrixView rows) {
  Matrix parts(rows.rows, 2 * rows.cols);
  for (std::size_t i = 0; i < rows.rows; ++i) {
    for (std::size_t j = 0; j < rows.cols; ++j) {
      const float size = std::sqrt(1 + rows(i, j) * rows(i, j));
      parts(i, 2 * j) = (size + rows(i, j)) / 2;
      parts(i, 2 * j + 1) = (size - rows(i, j)) / 2;
    }
  }
  return parts;
}

class Sphere final : public Scorer {
 public:
  Sphere(Network network, std::vector<float> centre) : network_(std::move(network)), centre_(std::move(centre)) {}

  void save(Writer& out) const override {
    network_.save(out);
    out.array("centre", centre_);
  }

 private:
  /// The code's coordinates belong to no column, so blame follows the readings' own size.
  Evidence score(MatrixView rows, State& /*state*/, const Context& ctx) const override {
    const Matrix codes = network_(both_signs(rows), ctx);
    Evidence evidence(rows.rows, rows.cols);
    for (std::size_t i = 0; i < rows.rows; ++i) {
      evidence.score[i] = std::sqrt(squared_distance(codes.row(i), centre_));
      for (std::size_t j = 0; j < rows.cols; ++j) evidence.blame(i, j) = rows(i, j) * rows(i, j);
    }
    return evidence;
  }

  Network network_;
  std::vector<float> centre_;
};

StagePtr fit_sphere(const Training& training, const Params& params, const Context& ctx) {
  const Blueprint blueprint = blueprint_of(Design::deep_svdd, training.rows.cols(), params, ctx.seed);
  const Matrix rows = both_signs(InputRange(training.rows)(training.rows));
  const Matrix codes = Network(blueprint)(rows, ctx);
  std::vector<float> centre(codes.cols());
  for (std::size_t k = 0; k < centre.size(); ++k) {
    const auto mean = static_cast<float>(moments(column_of(codes, k)).mean);
    centre[k] = std::copysign(std::max(std::abs(mean), kLeastCentre), mean);
  }
  const MatrixView goals{centre.data(), rows.rows(), centre.size(), 0};
  return std::make_shared<Sphere>(train(blueprint, training_set_of(rows, goals), params, ctx), centre);
}

StagePtr load_sphere(const Reader& in, const Params& params, std::size_t inputs) {
  const Blueprint blueprint = blueprint_of(Design::deep_svdd, inputs, params);
  return std::make_shared<Sphere>(Network(blueprint, in), in.array<float>("centre", blueprint.outputs));
}

Cost cost(Shape shape, const Params& params) {
  return training_cost(blueprint_of(Design::autoencoder, static_cast<std::size_t>(shape.cols), params), shape.rows,
                       params);
}

Method declared(Method method) {
  method.deep = true;
  method.params = {kWidth, kLayers, kSteps, kBatch, method.fit == fit_sphere ? kRate : kRebuildingRate};
  method.cost = cost;
  return method;
}

}  // namespace

Method autoencoder() {
  return declared({.name = "autoencoder",
                   .aliases = {"ae", "auto_encoder"},
                   .summary = "A network that rebuilds rows from a short code; finds broken curved relations.",
                   .fit = fit_reconstruction<Design::autoencoder>,
                   .load = load_reconstruction<Design::autoencoder>});
}

Method vae() {
  return declared({.name = "vae",
                   .aliases = {"variational_autoencoder"},
                   .summary = "An autoencoder whose code is kept smooth and close to normal.",
                   .fit = fit_reconstruction<Design::vae>,
                   .load = load_reconstruction<Design::vae>});
}

Method deep_svdd() {
  return declared({.name = "deep_svdd",
                   .aliases = {"deepsvdd"},
                   .summary = "A network that draws healthy rows to one point; the score is the distance left.",
                   .fit = fit_sphere,
                   .load = load_sphere});
}

}  // namespace andon::methods::row_detectors
