#include "numeric/kmeans.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "numeric/linalg.hpp"
#include "numeric/neighbours.hpp"
#include "numeric/parts.hpp"
#include "numeric/random.hpp"
#include "numeric/spans.hpp"

namespace andon {
namespace {

constexpr int kMostIterations = 100;
constexpr std::size_t kSettledRows = 1000;  // it ends once fewer than one in this many change cluster
constexpr std::size_t kBatchRows = 48;
constexpr std::size_t kRowsAhead = 8;
constexpr std::uint32_t kNoCluster = UINT32_MAX;

Matrix first_centres(MatrixView rows, std::size_t count, const Context& ctx) {
  Random random(ctx.seed);
  Matrix centres;
  std::vector<float> squares(rows.rows, INFINITY);
  for (std::size_t next = random.below(rows.rows);;) {
    centres.append(rows.slice(next, next + 1));
    if (centres.rows() == count) return centres;
    const auto totals = gather_parts(
        ctx, rows.rows, std::pair<double, std::size_t>(), 1, [&](auto& total, std::size_t begin, std::size_t end) {
          double sum = 0;
          for (std::size_t i = begin; i < end; ++i) {
            sum += squares[i] = std::min(squares[i], squared_distance(rows.row(i), rows.row(next)));
          }
          total = {sum, begin};
        });
    double left = 0;
    for (const auto& total : totals) left += total.first;
    if (!(left > 0)) return centres;
    left *= random.uniform();
    auto part = totals.begin();
    for (; part + 1 != totals.end() && left >= part->first; ++part) left -= part->first;
    for (next = part->second; next + 1 < rows.rows && left >= squares[next]; ++next) left -= squares[next];
  }
}

/// What the rows that changed cluster add to each cluster's sums, which end in its size.
struct Moves {
  Dense sums;
  std::size_t count = 0;

  void add(std::span<const float> row, std::size_t cluster, double sign) {
    double* sum = &sums(cluster, 0);
#pragma omp simd
    for (std::size_t j = 0; j < row.size(); ++j) sum[j] += sign * row[j];
    sum[row.size()] += sign;
  }
};

/// A row is measured again only when the centres may have moved enough to change its nearest (Hamerly, 2010).
class Lloyd {
 public:
  Lloyd(MatrixView rows, Matrix centres)
      : rows_(rows),
        centres_(std::move(centres)),
        sums_(centres_.rows(), rows.cols + 1),
        shifts_(centres_.rows()),
        labels_(rows.rows, kNoCluster),
        margins_(rows.rows) {}

  /// Returns how many rows changed cluster.
  std::size_t iterate(const Context& ctx) {
    const kernels::Panels panels(centres_, 1, std::vector<float>(centres_.rows()), 0);
    const auto assign_part = [&](Moves& moves, std::size_t begin, std::size_t end) {
      assign(panels, begin, end, moves);
    };
    std::size_t moved = 0;
    for (const Moves& moves :
         gather_parts(ctx, rows_.rows, Moves{Dense(sums_.rows, sums_.cols)}, sums_.values.size(), assign_part)) {
      std::ranges::transform(sums_.values, moves.sums.values, sums_.values.begin(), std::plus{});
      moved += moves.count;
    }
    std::vector<float> centre(rows_.cols);
    for (std::size_t c = 0; c < centres_.rows(); ++c) {
      for (std::size_t j = 0; j < rows_.cols; ++j) {
        centre[j] = size(c) > 0 ? static_cast<float>(sums_(c, j) / size(c)) : centres_(c, j);
      }
      shifts_[c] = std::sqrt(squared_distance(centre, centres_.row(c)));
      std::ranges::copy(centre, centres_.row(c).begin());
    }
    return moved;
  }

  Clusters clusters() && {
    std::vector<std::size_t> order(centres_.rows());
    std::iota(order.begin(), order.end(), 0);
    std::erase_if(order, [&](std::size_t c) { return size(c) == 0; });
    std::ranges::stable_sort(order, std::greater{}, [&](std::size_t c) { return size(c); });
    Clusters result{select_rows(centres_, order), {}, std::move(labels_)};
    std::vector<std::uint32_t> places(centres_.rows());
    for (const std::size_t c : order) {
      places[c] = static_cast<std::uint32_t>(result.sizes.size());
      result.sizes.push_back(size(c));
    }
    for (std::uint32_t& label : result.labels) label = places[label];
    return result;
  }

 private:
  double size(std::size_t cluster) const { return sums_(cluster, rows_.cols); }

  void assign(const kernels::Panels& panels, std::size_t begin, std::size_t end, Moves& moves) {
    const float largest_shift = std::ranges::max(shifts_);
    std::vector<std::size_t> doubtful(end - begin + 1);
    std::size_t count = 0;
    for (std::size_t i = begin; i < end; ++i) {
      if (labels_[i] != kNoCluster) margins_[i] -= shifts_[labels_[i]] + largest_shift;
      doubtful[count] = i;
      count += margins_[i] > 0 ? 0 : 1;
    }
    Matrix batch(kBatchRows, rows_.cols);
    Matrix squares(kBatchRows, centres_.rows());
    for (std::size_t first = 0; first < count; first += kBatchRows) {
      const std::size_t held = std::min(kBatchRows, count - first);
      for (std::size_t b = 0; b < held; ++b) {
        prefetch(rows_.row(doubtful[std::min(count - 1, first + b + kRowsAhead)]));
        std::ranges::copy(rows_.row(doubtful[first + b]), batch.row(b).begin());
      }
      kernels::squared_distances(batch.view().slice(0, held), panels, squares.values().data());
      for (std::size_t b = 0; b < held; ++b) place(doubtful[first + b], squares.row(b), moves);
    }
  }

  void place(std::size_t row, std::span<const float> squares, Moves& moves) {
    std::uint32_t nearest = 0;
    float least = INFINITY;
    float second = INFINITY;
    for (std::uint32_t c = 0; c < squares.size(); ++c) {
      second = std::min(second, std::max(least, squares[c]));
      nearest += (c - nearest) * static_cast<std::uint32_t>(squares[c] < least);
      least = std::min(least, squares[c]);
    }
    margins_[row] = std::sqrt(second) - std::sqrt(least);
    if (nearest == labels_[row]) return;
    if (labels_[row] != kNoCluster) moves.add(rows_.row(row), labels_[row], -1);
    moves.add(rows_.row(row), nearest, 1);
    labels_[row] = nearest;
    ++moves.count;
  }

  MatrixView rows_;
  Matrix centres_;
  Dense sums_;
  std::vector<float> shifts_;  // of each centre in the last iteration
  std::vector<std::uint32_t> labels_;
  std::vector<float> margins_;  // at least how much further each row's second centre is than its own
};

}  // namespace

Clusters kmeans(MatrixView rows, std::size_t count, const Context& ctx) {
  Lloyd lloyd(rows, first_centres(rows, count, ctx));
  for (int iteration = 0; iteration < kMostIterations; ++iteration) {
    if (lloyd.iterate(ctx) * kSettledRows < rows.rows) break;
  }
  return std::move(lloyd).clusters();
}

}  // namespace andon
