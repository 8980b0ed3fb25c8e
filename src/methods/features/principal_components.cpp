#include <cmath>

#include "methods/subspace.hpp"
#include "numeric/linear_map.hpp"

namespace andon::methods::principal_components {
namespace {

constexpr Param<double> kVariance{"variance", 0.99, 0.01, 1, "Share of the variance that the components keep."};
constexpr Param<double> kWhitening{"whitening", 0.5, 0, 1, "0 keeps each component's spread; 1 makes them all equal."};
constexpr double kLeastVariance = 0.02;

Dense squared_transpose(const Matrix& weights) {
  Dense squares(weights.cols(), weights.rows());
  for (std::size_t k = 0; k < weights.rows(); ++k) {
    const double norm = std::inner_product(weights.row(k).begin(), weights.row(k).end(), weights.row(k).begin(), 0.0);
    for (std::size_t j = 0; j < weights.cols(); ++j) squares(j, k) = weights(k, j) * weights(k, j) / norm;
  }
  return squares;
}

class Components final : public Transform {
 public:
  explicit Components(LinearMap projection)
      : projection_(std::move(projection)),
        loadings_(squared_transpose(projection_.weights()), std::vector<double>(projection_.outputs())) {}

  std::size_t outputs() const override { return projection_.outputs(); }
  void save(Writer& out) const override { projection_.save(out.child("projection")); }

  // A component's blame goes to the columns that load on it, the more so the further they are from their centre.
  Matrix blame_inputs(MatrixView inputs, Matrix blame) const override {
    Matrix spread = loadings_.apply(blame, {.threads = 1});
    for (std::size_t i = 0; i < inputs.rows; ++i) {
      for (std::size_t j = 0; j < inputs.cols; ++j) spread(i, j) *= 1 + std::abs(inputs(i, j));
    }
    return spread;
  }

 private:
  Matrix apply(MatrixView rows, State& /*state*/, const Context& ctx) const override {
    return projection_.apply(rows, ctx);
  }

  LinearMap projection_;
  LinearMap loadings_;
};

StagePtr fit(const Training& training, const Params& params, const Context& /*ctx*/) {
  const Subspace subspace(training.rows, params[kVariance]);
  Dense axes = subspace.spectrum.vectors.block(0, 0, training.rows.cols(), subspace.kept).transposed();
  for (std::size_t k = 0; k < axes.rows; ++k) {
    const double factor = std::pow(std::max(subspace.spectrum.values[k], kLeastVariance), -params[kWhitening] / 2);
    for (std::size_t j = 0; j < axes.cols; ++j) axes(k, j) *= factor;
  }
  return std::make_shared<Components>(LinearMap(axes, subspace.mean));
}

StagePtr load(const Reader& in, const Params& /*params*/, std::size_t inputs) {
  return std::make_shared<Components>(LinearMap::load(in.child("projection"), inputs));
}

}  // namespace

Method principal_components() {
  return {.name = "principal_components",
          .role = Role::features,
          .summary = "Turns correlated columns into their main independent directions.",
          .params = {kVariance, kWhitening},
          .cost = Subspace::cost,
          .fit = fit,
          .load = load};
}

}  // namespace andon::methods::principal_components
