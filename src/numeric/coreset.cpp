// Distances only fall, so several centres can be chosen among the furthest points before any other is looked at again.
// The rest are then updated by one matrix product, and the choice is the one that the plain algorithm makes.
#include "numeric/coreset.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "numeric/kernels.hpp"
#include "numeric/spans.hpp"

namespace andon {
namespace {

constexpr std::size_t kContenders = 1024;
constexpr std::size_t kBlock = 384;
constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr float kTaken = -1;

class Selection {
 public:
  Selection(MatrixView points, const Context& ctx)
      : points_(points), ctx_(ctx), norms_(points.rows), gaps_(points.rows, kInfinity), order_(points.rows) {
    for (std::size_t i = 0; i < points.rows; ++i) norms_[i] = static_cast<float>(squared_norm(points.row(i)));
    std::iota(order_.begin(), order_.end(), 0);
  }

  std::vector<std::size_t> choose(std::size_t count) {
    std::vector<std::size_t> chosen{0};
    gaps_[0] = kTaken;
    for (std::size_t known = 0; chosen.size() < count;) {
      update_gaps(std::span(chosen).subspan(known));
      known = chosen.size();
      choose_among_furthest(chosen, count);
    }
    return chosen;
  }

 private:
  void update_gaps(std::span<const std::size_t> centres) {
    std::vector<float> norms(centres.size());
    std::ranges::transform(centres, norms.begin(), [&](std::size_t centre) { return norms_[centre]; });
    const kernels::Panels panels(select_rows(points_, centres), -2, norms, kInfinity);
    parallel_blocks(ctx_, points_.rows, kBlock, [&](std::size_t begin, std::size_t end) {
      std::vector<float> products((end - begin) * centres.size());
      kernels::multiply(points_.slice(begin, end), panels, products.data());
      for (std::size_t i = begin; i < end; ++i) {
        const float* row = &products[(i - begin) * centres.size()];
        float least = kInfinity;
#pragma omp simd reduction(min : least)
        for (std::size_t c = 0; c < centres.size(); ++c) least = row[c] < least ? row[c] : least;
        gaps_[i] = std::min(gaps_[i], std::max(0.0F, norms_[i] + least));
      }
    });
  }

  void choose_among_furthest(std::vector<std::size_t>& chosen, std::size_t count) {
    const std::size_t size = std::min(kContenders, order_.size());
    const auto further = [&](std::size_t a, std::size_t b) {
      return gaps_[a] != gaps_[b] ? gaps_[a] > gaps_[b] : a < b;
    };
    const auto rest = order_.begin() + static_cast<std::ptrdiff_t>(size);
    std::ranges::nth_element(order_, rest, further);
    std::sort(order_.begin(), rest, further);
    const float best_of_rest = rest == order_.end() ? 0 : std::max(0.0F, gaps_[*rest]);

    const std::span<const std::size_t> contenders(order_.data(), size);
    const kernels::Panels panels(select_rows(points_, contenders), 1, std::vector<float>(size), 0);
    std::vector<float> gaps(size);
    std::vector<float> distances(size);
    std::ranges::transform(contenders, gaps.begin(), [&](std::size_t point) { return gaps_[point]; });
    for (auto best = gaps.begin(); chosen.size() < count && *best >= best_of_rest;
         best = std::ranges::max_element(gaps)) {
      const std::size_t point = chosen.emplace_back(contenders[best - gaps.begin()]);
      *best = gaps_[point] = kTaken;
      kernels::squared_distances(points_.slice(point, point + 1), panels, distances.data());
      for (std::size_t i = 0; i < size; ++i) gaps[i] = std::min(gaps[i], distances[i]);
    }
  }

  MatrixView points_;
  const Context& ctx_;
  std::vector<float> norms_;
  std::vector<float> gaps_;  // the squared distance to the nearest centre
  std::vector<std::size_t> order_;
};

}  // namespace

std::vector<std::size_t> greedy_coreset(MatrixView points, std::size_t count, const Context& ctx) {
  if (count == 0 || points.rows == 0) return {};
  return Selection(points, ctx).choose(std::min(count, points.rows));
}

}  // namespace andon
