#include "methods/table/marginals.hpp"

#include "numeric/random.hpp"
#include "numeric/sorting.hpp"
#include "numeric/spans.hpp"

namespace andon::methods {
namespace {

constexpr std::size_t kTransposedRows = 512;

/// Into the start of each row of `columns`.
void transpose(MatrixView rows, Matrix& columns, const Context& ctx) {
  parallel_blocks(ctx, rows.rows, kTransposedRows, [&](std::size_t begin, std::size_t end) {
    constexpr std::size_t kCachedRows = 32;
    for (; begin < end; begin += kCachedRows) {
      for (std::size_t j = 0; j < rows.cols; ++j) {
        for (std::size_t i = begin; i < std::min(end, begin + kCachedRows); ++i) columns(j, i) = rows(i, j);
      }
    }
  });
}

std::vector<RankIndex> indexed_columns(MatrixView rows, std::size_t most, const Context& ctx) {
  const Matrix sample = rows.rows > most ? select_rows(rows, Random(ctx.seed).sample(rows.rows, most)) : Matrix();
  if (rows.rows > most) rows = sample;
  Matrix columns(rows.cols, rows.rows);
  transpose(rows, columns, ctx);
  std::vector<RankIndex> indexed(rows.cols);
  parallel_each(ctx, rows.cols, [&](std::size_t j) {
    sort_quickly(columns.row(j));
    indexed[j] = RankIndex(columns.row(j));
  });
  return indexed;
}

std::vector<RankIndex> load_columns(const Reader& in, std::size_t cols) {
  const Matrix sorted = Matrix::load(in, "sorted");
  const auto finite = [](float value) { return std::isfinite(value); };
  Reader::require(sorted.rows() == cols && std::ranges::all_of(sorted.values(), finite), "sorted");
  std::vector<RankIndex> indexed;
  indexed.reserve(cols);
  for (std::size_t j = 0; j < cols; ++j) indexed.emplace_back(sorted.row(j));
  return indexed;
}

std::vector<float> tail_surprises(std::size_t rows, const Context& ctx) {
  std::vector<float> all(rows + 1);
  parallel_blocks(ctx, all.size(), 4096, [&](std::size_t begin, std::size_t end) {
    for (std::size_t tail = begin; tail < end; ++tail) {
      all[tail] = std::log(static_cast<float>(rows + 1) / static_cast<float>(tail + 1));
    }
  });
  return all;
}

}  // namespace

Marginals::Marginals(const Training& training, const Params& params, const Context& ctx)
    : columns_(indexed_columns(training.rows, params[kMaxRows], ctx)),
      envelope_(training.rows, ctx),
      surprise_(tail_surprises(sorted(0).size(), ctx)) {}

Marginals::Marginals(const Reader& in, std::size_t cols)
    : columns_(load_columns(in, cols)),
      envelope_(in, cols),
      surprise_(tail_surprises(sorted(0).size(), {.threads = 1})) {}

void Marginals::save(Writer& out) const {
  Matrix all(columns_.size(), sorted(0).size());
  for (std::size_t j = 0; j < all.rows(); ++j) std::ranges::copy(sorted(j), all.row(j).begin());
  all.save(out, "sorted");
  envelope_.save(out);
}

Cost Marginals::cost(Shape shape, const Params& params) {
  return {.fit = shape.cols * (60 * std::min<double>(shape.rows, params[kMaxRows]) + shape.rows),
          .per_row = 30 * shape.cols};
}

// A slab of rows is transposed, so that each healthy column stays in the cache while it is searched.
Evidence Marginals::sum_of_terms(MatrixView rows, const Context& ctx,
                                 const std::function<void(std::size_t, std::span<float>)>& replace) {
  constexpr std::size_t kSlabCells = std::size_t{1} << 21U;
  constexpr std::size_t kTaskCells = 8192;
  Evidence evidence(rows.rows, rows.cols);
  Matrix terms(rows.cols, std::min(rows.rows, kSlabCells / rows.cols + 1));
  for (std::size_t top = 0; top < rows.rows; top += terms.cols()) {
    const MatrixView slab = rows.slice(top, std::min(rows.rows, top + terms.cols()));
    transpose(slab, terms, ctx);
    parallel_blocks(ctx, rows.cols * slab.rows, kTaskCells, [&](std::size_t cell, std::size_t end) {
      while (cell < end) {
        const std::size_t row = cell % slab.rows;
        const std::size_t count = std::min({kBatch, slab.rows - row, end - cell});
        replace(cell / slab.rows, terms.row(cell / slab.rows).subspan(row, count));
        cell += count;
      }
    });
    parallel_blocks(ctx, slab.rows, kTransposedRows, [&](std::size_t begin, std::size_t end) {
      for (std::size_t i = begin; i < end; ++i) {
        const std::span<float> blame = evidence.blame.row(top + i);
        for (std::size_t j = 0; j < rows.cols; ++j) blame[j] = terms(j, i);
        evidence.score[top + i] = sum_of(blame);
        square_each(blame);
      }
    });
  }
  return evidence;
}

std::array<Marginals::Surprise, Marginals::kBatch> Marginals::surprises(std::size_t column,
                                                                        std::span<const float> values) const {
  std::array<std::uint32_t, kBatch> below{};
  std::array<std::uint32_t, kBatch> at_most{};
  columns_[column].count(values, below.data(), at_most.data());
  const std::size_t count = sorted(column).size();
  std::array<Surprise, kBatch> found;
  for (std::size_t i = 0; i < values.size(); ++i) {
    found[i] = {surprise_[at_most[i]], surprise_[count - below[i]], envelope_.excess(column, values[i])};
  }
  return found;
}

}  // namespace andon::methods
