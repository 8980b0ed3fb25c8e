#include "methods/table/marginals.hpp"

#include "numeric/random.hpp"
#include "numeric/sorting.hpp"

namespace andon::methods {
namespace {

/// How many of the rising `sorted` are `below` each value. The searches go in step, so that their waits for memory
/// overlap.
template <class Below>
void count_below(std::span<const float> sorted, std::span<const float> values, std::uint32_t* counts, Below below) {
  std::fill_n(counts, values.size(), 0);
  for (auto size = static_cast<std::uint32_t>(sorted.size()); size > 1; size -= size / 2) {
    const std::uint32_t half = size / 2;
    const float* middle = &sorted[half - 1];
    for (std::size_t i = 0; i < values.size(); ++i) {
      counts[i] += half & -static_cast<std::uint32_t>(below(middle[counts[i]], values[i]));
    }
  }
  for (std::size_t i = 0; i < values.size(); ++i) counts[i] += below(sorted[counts[i]], values[i]) ? 1 : 0;
}

Matrix sorted_columns(MatrixView rows, std::size_t most, const Context& ctx) {
  const bool all = rows.rows <= most;
  const auto kept = all ? std::vector<std::size_t>() : Random(ctx.seed).sample(rows.rows, most);
  Matrix sorted(rows.cols, std::min(rows.rows, most));
  parallel_blocks(ctx, sorted.cols(), 512, [&](std::size_t begin, std::size_t end) {
    for (std::size_t j = 0; j < rows.cols; ++j) {
      for (std::size_t i = begin; i < end; ++i) sorted(j, i) = rows(all ? i : kept[i], j);
    }
  });
  parallel_each(ctx, sorted.rows(), [&](std::size_t j) { sort_quickly(sorted.row(j)); });
  return sorted;
}

std::vector<float> tail_surprises(std::size_t rows) {
  std::vector<float> all(rows + 1);
  for (std::size_t tail = 0; tail <= rows; ++tail)
    all[tail] = std::log(static_cast<float>(rows + 1) / static_cast<float>(tail + 1));
  return all;
}

}  // namespace

Marginals::Marginals(const Training& training, const Params& params, const Context& ctx)
    : sorted_(sorted_columns(training.rows, params[kMaxRows], ctx)),
      envelope_(training.rows, ctx),
      surprise_(tail_surprises(sorted_.cols())) {}

Marginals::Marginals(const Reader& in, std::size_t cols)
    : sorted_(Matrix::load(in, "sorted")), envelope_(in, cols), surprise_(tail_surprises(sorted_.cols())) {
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

std::array<Marginals::Surprise, Marginals::kBatch> Marginals::surprises(MatrixView rows, std::size_t column) const {
  const std::span<const float> healthy = sorted(column);
  std::array<float, kBatch> held;
  const std::span<float> values = std::span(held).first(rows.rows);
  for (std::size_t i = 0; i < rows.rows; ++i) values[i] = rows(i, column);

  std::array<std::uint32_t, kBatch> below{};
  count_below(healthy, values, below.data(), std::less{});
  std::array<std::uint32_t, kBatch> at_most{};
  bool repeated = false;
  for (std::size_t i = 0; i < rows.rows; ++i) {
    const auto equal = [&](std::size_t place) { return place < healthy.size() && healthy[place] == values[i]; };
    at_most[i] = below[i] + (equal(below[i]) ? 1 : 0);
    repeated = repeated || equal(at_most[i]);
  }
  if (repeated) count_below(healthy, values, at_most.data(), std::less_equal{});

  std::array<Surprise, kBatch> found;
  for (std::size_t i = 0; i < rows.rows; ++i) {
    found[i] = {surprise_[at_most[i]], surprise_[healthy.size() - below[i]], envelope_.excess(column, values[i])};
  }
  return found;
}

}  // namespace andon::methods
