#include "methods/table/marginals.hpp"

#include "numeric/random.hpp"

namespace andon::methods {
namespace {

/// How many of the rising `values` satisfy `below`, without branches.
template <class Below>
std::size_t count_below(std::span<const float> values, Below below) {
  const float* first = values.data();
  for (std::size_t size = values.size(); size > 1; size -= size / 2) first += below(first[size / 2 - 1]) ? size / 2 : 0;
  return static_cast<std::size_t>(first - values.data()) + (below(*first) ? 1 : 0);
}

Matrix sorted_columns(MatrixView rows, std::size_t most, const Context& ctx) {
  const auto kept = Random(ctx.seed).sample(rows.rows, most);
  Matrix sorted(rows.cols, kept.size());
  parallel_each(ctx, sorted.rows(), [&](std::size_t j) {
    for (std::size_t i = 0; i < kept.size(); ++i) sorted(j, i) = rows(kept[i], j);
    std::ranges::sort(sorted.row(j));
  });
  return sorted;
}

std::vector<float> surprises(std::size_t rows) {
  std::vector<float> all(rows + 1);
  for (std::size_t tail = 0; tail <= rows; ++tail)
    all[tail] = std::log(static_cast<float>(rows + 1) / static_cast<float>(tail + 1));
  return all;
}

}  // namespace

Marginals::Marginals(const Training& training, const Params& params, const Context& ctx)
    : sorted_(sorted_columns(training.rows, params[kMaxRows], ctx)),
      envelope_(training.rows),
      surprise_(surprises(sorted_.cols())) {}

Marginals::Marginals(const Reader& in, std::size_t cols)
    : sorted_(Matrix::load(in, "sorted")), envelope_(in, cols), surprise_(surprises(sorted_.cols())) {
  Reader::require(sorted_.rows() == cols, "sorted");
}

void Marginals::save(Writer& out) const {
  sorted_.save(out, "sorted");
  envelope_.save(out);
}

Cost Marginals::cost(Shape shape, const Params& params) {
  return {.fit = shape.cols * (60 * std::min<double>(shape.rows, params[kMaxRows]) + shape.rows),
          .per_row = 30 * shape.cols};
}

Marginals::Surprise Marginals::surprise(std::size_t column, float value) const {
  const std::size_t at_most = count_below(sorted(column), [=](float x) { return x <= value; });
  const std::size_t below = count_below(sorted(column), [=](float x) { return x < value; });
  return {surprise_[at_most], surprise_[sorted_.cols() - below], envelope_.excess(column, value)};
}

}  // namespace andon::methods
