// The networks behind a C interface, for tests/cli/test_networks.py.
#include <algorithm>

#include "methods/neural/module.hpp"
#include "numeric/random.hpp"

namespace {

using namespace andon;

Blueprint blueprint_of(const std::int64_t* f) {
  return {static_cast<Design>(f[0]),       f[1], f[2], f[3], f[4], f[5], f[6], f[7] != 0, f[8] != 0,
          static_cast<std::uint64_t>(f[9])};
}

Matrix rows_of(const float* values, std::int64_t rows, std::int64_t cols) {
  const auto width = static_cast<std::size_t>(cols);
  return Matrix(MatrixView{values, static_cast<std::size_t>(rows), width, width});
}

}  // namespace

extern "C" {

int count_weights(const std::int64_t* fields) {
  return static_cast<int>(neural_module().networks().first_weights(blueprint_of(fields)).size());
}

void run(const std::int64_t* fields, int count, const float* weights, int rows, const float* inputs, const float* goals,
         float* outputs, float* slopes, double* loss) {
  const Blueprint blueprint = blueprint_of(fields);
  const Networks& networks = neural_module().networks();
  const Matrix given = rows_of(inputs, rows, blueprint.window * blueprint.inputs);
  std::ranges::copy(networks.outputs(blueprint, std::span(weights, count), given).values(), outputs);
  *loss = networks.loss(blueprint, std::span(weights, count), given,
                        rows_of(goals, rows, blueprint.horizon * blueprint.outputs), blueprint.seed,
                        std::span(slopes, count));
}

void sample(int seed, int stream, int population, int count, std::int64_t* indices) {
  std::ranges::copy(Random(seed, stream).sample(population, count), indices);
}

void draw(int seed, int normal, int count, double* values) {
  Random random(seed);
  std::generate_n(values, count, [&] { return normal != 0 ? random.normal() : random.uniform(); });
}
}
