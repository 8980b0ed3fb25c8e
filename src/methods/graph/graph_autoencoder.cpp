// A graph convolutional autoencoder, after GCNAE and DOMINANT (Ding et al., 2019). It differs in two ways, which keep
// it linear in the links: the convolutions come ahead of the weights, and it rebuilds the statistics of a node's links
// instead of its row of the adjacency matrix.
#include <cmath>

#include "methods/deep/input_range.hpp"
#include "methods/deep/training.hpp"
#include "methods/graph/surroundings.hpp"
#include "numeric/column_moments.hpp"

namespace andon::methods::graph_autoencoder {
namespace {

constexpr Param<int> kWidth = width_param(64);
constexpr Param<double> kStructure{"structure", 0.5, 0.01, 0.99,
                                   "Weight of the error in the graph's features; the attributes have the rest."};
constexpr double kPasses = 24;
constexpr double kLeastInputSpread = 1e-12;
constexpr std::size_t kMostConvolved = std::size_t{1} << 24U;

/// Which of a row's columns go into the network, and which come out.
struct Layout {
  std::size_t own = 0;
  std::size_t features = 0;  // the first of the own ones
  std::size_t convolved = 0;

  /// Without any links, convolution would change nothing.
  std::size_t inputs() const { return convolved > 0 ? convolved : own; }

  Blueprint blueprint(const Params& params, std::uint64_t seed = 0) const {
    return {.design = Design::autoencoder,
            .inputs = static_cast<std::int64_t>(inputs()),
            .outputs = static_cast<std::int64_t>(own),
            .width = params[kWidth],
            .layers = params[kLayers],
            .seed = seed};
  }
};

/// Standardises the last columns of a row.
struct InputScale {
  std::vector<float> centres;
  std::vector<float> factors;

  static InputScale of(MatrixView rows, std::size_t inputs) {
    InputScale scale;
    for (const auto [mean, deviation] : column_moments(last_columns(rows, inputs))) {
      scale.centres.push_back(static_cast<float>(mean));
      scale.factors.push_back(deviation > kLeastInputSpread ? static_cast<float>(1 / deviation) : 0);
    }
    return scale;
  }

  static Matrix last_columns(MatrixView rows, std::size_t count) {
    return Matrix({rows.data + (rows.rows > 0 ? rows.cols - count : 0), rows.rows, count, rows.stride});
  }

  Matrix operator()(MatrixView rows) const {
    Matrix scaled = last_columns(rows, centres.size());
    for (std::size_t i = 0; i < scaled.rows(); ++i) {
      for (std::size_t j = 0; j < scaled.cols(); ++j) scaled(i, j) = (scaled(i, j) - centres[j]) * factors[j];
    }
    return scaled;
  }
};

class GraphAutoencoder final : public Scorer {
 public:
  GraphAutoencoder(Layout layout, InputScale scale, InputRange range, Network network, const Params& params)
      : layout_(layout),
        scale_(std::move(scale)),
        range_(std::move(range)),
        network_(std::move(network)),
        structure_(params[kStructure]) {}

  void save(Writer& out) const override {
    out.count("features", layout_.features);
    out.count("convolved", layout_.convolved);
    out.array("centres", scale_.centres);
    out.array("factors", scale_.factors);
    range_.save(out);
    network_.save(out);
  }

 private:
  /// The score is the root of the two weighted mean squares, so that neither sort of column drowns the other.
  Evidence score(MatrixView rows, State& /*state*/, const Context& ctx) const override {
    Reader::require(rows.cols == layout_.own + layout_.convolved, "convolved");
    const Matrix rebuilt = network_(range_(scale_(rows)), ctx);
    Evidence evidence(rows.rows, layout_.own);
    for (std::size_t i = 0; i < rows.rows; ++i) {
      double sum = 0;
      for (std::size_t j = 0; j < layout_.own; ++j) {
        const double error = rows(i, j) - rebuilt(i, j);
        sum += evidence.blame(i, j) = static_cast<float>(weight_of(j) * error * error);
      }
      evidence.score[i] = static_cast<float>(std::sqrt(sum));
    }
    return evidence;
  }

  double weight_of(std::size_t column) const {
    if (column < layout_.features) return structure_ / static_cast<double>(layout_.features);
    return (1 - structure_) / static_cast<double>(layout_.own - layout_.features);
  }

  Layout layout_;
  InputScale scale_;
  InputRange range_;
  Network network_;
  double structure_;
};

StagePtr fit(const Training& training, const Params& params, const Context& ctx) {
  const auto [links, contrasts, surpluses, convolved] = training.graph;
  const Layout layout{training.rows.cols() - convolved, links + contrasts + surpluses, convolved};
  const InputScale scale = InputScale::of(training.rows, layout.inputs());
  const Matrix scaled = scale(training.rows);
  const InputRange range(scaled);
  const Matrix inputs = range(scaled);
  const MatrixView own{training.rows.values().data(), training.rows.rows(), layout.own, training.rows.cols()};
  const Matrix goals = InputRange(own)(own);
  TrainingSet training_set = training_set_of(inputs, goals);
  training_set.most_passes = kPasses;
  return std::make_shared<GraphAutoencoder>(
      layout, scale, range, train(layout.blueprint(params, ctx.seed), training_set, params, ctx), params);
}

StagePtr load(const Reader& in, const Params& params, std::size_t inputs) {
  const Layout layout{inputs, in.count("features", inputs), in.count("convolved", kMostConvolved)};
  InputScale scale{in.array<float>("centres", layout.inputs()), in.array<float>("factors", layout.inputs())};
  return std::make_shared<GraphAutoencoder>(layout, std::move(scale), InputRange(in, layout.inputs()),
                                            Network(layout.blueprint(params), in), params);
}

Cost cost(Shape shape, const Params& params) {
  const auto own = static_cast<std::size_t>(shape.cols);
  return training_cost(Layout{own, 0, Surroundings::kHops * own}.blueprint(params), shape.rows, params);
}

}  // namespace

Method graph_autoencoder() {
  return {.name = "graph_autoencoder",
          .aliases = {"gcnae"},
          .summary = "A network that rebuilds each node from the means over its surroundings, two links deep.",
          .graph_only = true,
          .convolves = true,
          .deep = true,
          .params = {kStructure, kWidth, kLayers, kSteps, kBatch, kRate},
          .cost = cost,
          .fit = fit,
          .load = load};
}

}  // namespace andon::methods::graph_autoencoder
