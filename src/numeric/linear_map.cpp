#include "numeric/linear_map.hpp"

namespace andon {
namespace {

std::vector<float> offsets_for(const Dense& weights, std::span<const double> centre) {
  std::vector<float> offsets(weights.rows);
  for (std::size_t i = 0; i < weights.rows; ++i) {
    double sum = 0;
    for (std::size_t j = 0; j < weights.cols; ++j) sum -= weights(i, j) * centre[j];
    offsets[i] = static_cast<float>(sum);
  }
  return offsets;
}

}  // namespace

LinearMap::LinearMap(const Dense& weights, std::span<const double> centre)
    : LinearMap(weights.floats(), offsets_for(weights, centre)) {}

LinearMap::LinearMap(Matrix weights, std::vector<float> offsets)
    : weights_(std::move(weights)), offsets_(std::move(offsets)), panels_(weights_, 1, offsets_, 0) {}

Matrix LinearMap::apply(MatrixView rows, const Context& ctx) const {
  Matrix result(rows.rows, outputs());
  parallel_blocks(ctx, rows.rows, 384,
                  [&](std::size_t begin, std::size_t end) { apply(rows.slice(begin, end), result.row(begin).data()); });
  return result;
}

void LinearMap::save(Writer out) const {
  weights_.save(out, "weights");
  out.array("offsets", offsets_);
}

LinearMap LinearMap::load(const Reader& in, std::size_t inputs, std::size_t outputs) {
  Matrix weights = Matrix::load(in, "weights", inputs);
  std::vector<float> offsets = in.array<float>("offsets", outputs);
  Reader::require(offsets.size() == weights.rows(), "offsets");
  return {std::move(weights), std::move(offsets)};
}

}  // namespace andon
