// Mean distance from the trailing window to the nearest healthy windows.
#include <cmath>

#include "methods/neighbour_evidence.hpp"
#include "methods/series/windows.hpp"

namespace andon::methods::window_knn {
namespace {

constexpr Param<int> kWindow{"window", 0, 0, 4096, "Rows in a window; 0 chooses by the number of sensors."};
constexpr Param<int> kNeighbours{"k", 3, 1, 1000, "Neighbours averaged."};
constexpr Param<int> kMaxWindows{"max_windows", 2048, 10, 1000000,
                                 "Healthy windows kept; a longer history is sampled."};

class WindowScorer final : public Scorer {
 public:
  WindowScorer(Matrix windows, std::size_t length, std::size_t k)
      : index_(std::move(windows)), length_(length), k_(k) {}

  void save(Writer& out) const override {
    out.count("length", length_);
    index_.points().save(out, "windows");
  }

 private:
  std::size_t state_size() const override { return index_.points().cols() / length_ * (length_ - 1); }

  Evidence score(MatrixView rows, State& state, const Context& ctx) const override {
    const Matrix history = with_history(rows, length_ - 1, state);
    const MatrixView windows = history.view().windows(length_);
    Evidence evidence(rows.rows, rows.cols);
    const auto record = [&](std::size_t i, std::span<const float> window, std::span<const Neighbour> nearest) {
      evidence.score[i] = neighbour_evidence(window, index_.points(), nearest, evidence.blame.row(i));
    };

    const std::size_t full = rows_before_full(length_, state, rows.rows);
    for (std::size_t i = 0; i < full; ++i) {
      const auto partial = windows.row(i).last((state.seen + i + 1) * rows.cols);
      record(i, partial, nearest_endings(partial));
    }
    index_.search(windows.slice(full, rows.rows), k_, ctx, [&](std::size_t i, std::span<const Neighbour> nearest) {
      record(full + i, windows.row(full + i), nearest);
    });
    return evidence;
  }

  /// A window that is not yet full is compared with the healthy windows' last rows.
  std::vector<Neighbour> nearest_endings(std::span<const float> partial) const {
    std::vector<Neighbour> all(index_.points().rows());
    for (std::uint32_t n = 0; n < all.size(); ++n) {
      all[n] = {std::sqrt(squared_distance(partial, index_.points().row(n).last(partial.size()))), n};
    }
    std::ranges::partial_sort(all, all.begin() + static_cast<std::ptrdiff_t>(k_), {}, &Neighbour::distance);
    all.resize(k_);
    return all;
  }

  NeighbourIndex index_;
  std::size_t length_;
  std::size_t k_;
};

std::size_t length_for(Shape shape, const Params& params) {
  if (params[kWindow] > 0) return params[kWindow];
  return static_cast<std::size_t>(std::clamp(std::min(64 / shape.cols, shape.rows / 30), 2.0, 32.0));
}

StagePtr fit(const Training& training, const Params& params, const Context& ctx) {
  const std::size_t rows = training.rows.rows();
  const std::size_t length =
      length_for({static_cast<double>(training.history_rows()), static_cast<double>(training.rows.cols())}, params);
  require_at_most(kWindow, length, rows / training.starts.size() / 2, "the healthy history");

  const std::vector<std::size_t> kept = sampled_windows(training, length, params[kMaxWindows], ctx.seed);
  require_at_most(kNeighbours, params[kNeighbours], kept.size(), "so few healthy windows");
  return std::make_shared<WindowScorer>(select_rows(training.rows.view().windows(length), kept), length,
                                        params[kNeighbours]);
}

StagePtr load(const Reader& in, const Params& params, std::size_t inputs) {
  const std::size_t length = in.count("length", kWindow.most);
  Matrix windows = Matrix::load(in, "windows", length * inputs);
  const std::size_t k = params[kNeighbours];
  Reader::require(windows.rows() >= k, "windows");
  return std::make_shared<WindowScorer>(std::move(windows), length, k);
}

Cost cost(Shape shape, const Params& params) {
  return neighbour_cost(std::min<double>(shape.rows, params[kMaxWindows]),
                        static_cast<double>(length_for(shape, params)) * shape.cols, params[kNeighbours]);
}

}  // namespace

Method window_knn() {
  return {.name = "window_knn",
          .aliases = {"windowed_neighbours"},
          .summary = "Flags a stretch shaped unlike any healthy one; best on cycles and repeated recipes.",
          .series_only = true,
          .pairing = {.by_distance = true, .smoothing_rows = 4},
          .params = {kWindow, kNeighbours, kMaxWindows},
          .cost = cost,
          .fit = fit,
          .load = load};
}

}  // namespace andon::methods::window_knn
