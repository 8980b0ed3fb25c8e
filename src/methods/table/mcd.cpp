// Elliptic envelope: the Mahalanobis distance under the minimum covariance determinant, found by FAST-MCD (Rousseeuw
// and Van Driessen, 1999) and then reweighted. A ridge keeps the determinant above zero where most rows share a value.
#include <algorithm>
#include <cmath>
#include <memory>

#include "methods/table/quadratic.hpp"
#include "numeric/chi_squared.hpp"
#include "numeric/gaussian.hpp"
#include "numeric/random.hpp"
#include "numeric/sorting.hpp"
#include "numeric/spans.hpp"

namespace andon::methods::mcd {
namespace {

constexpr Param<double> kSupport{"support", 0.5, 0.5, 1, "Share of the healthy rows that the ellipse must hold."};
constexpr Param<double> kRidge{"ridge", 0.01, 1e-6, 100, "Added to each variance; raise it for few rows."};
constexpr Param<int> kStarts{"starts", 50, 1, 1000, "Random starts of the search."};
constexpr std::size_t kStartRows = 300;
constexpr std::size_t kFinalistRows = 1500;
constexpr std::size_t kFinalists = 10;
constexpr int kFirstSteps = 2;
constexpr int kMostSteps = 30;
constexpr double kSettled = 1e-4;  // of the log determinant
constexpr double kInlierShare = 0.975;

std::vector<float> distances_from(const Gaussian& gaussian, MatrixView rows, const Context& ctx) {
  std::vector<float> squares(rows.rows);
  parallel_blocks(ctx, rows.rows, 768, [&](std::size_t begin, std::size_t end) {
    gaussian.squared_distances(rows.slice(begin, end), &squares[begin]);
  });
  return squares;
}

/// 1 for the `count` least, of which the earlier wins a tie, and 0 for the rest.
std::vector<float> least_of(std::vector<float> values, std::size_t count) {
  std::vector<float> order = values;
  sort_quickly(order);
  const float last = order[count - 1];
  auto spare_ties = std::ranges::upper_bound(order, last) - order.begin() - static_cast<std::ptrdiff_t>(count);
  for (auto value = values.rbegin(); spare_ties > 0; ++value) {
    if (*value != last) continue;
    *value = INFINITY;
    --spare_ties;
  }
  change_each(values, [last](float value) { return value <= last ? 1.0F : 0.0F; });
  return values;
}

class Search {
 public:
  Search(MatrixView rows, const Params& params, const Context& ctx)
      : rows_(rows),
        ridge_(params[kRidge]),
        held_(std::min(rows.rows, std::max((rows.rows + rows.cols + 2) / 2,
                                           static_cast<std::size_t>(params[kSupport] * rows.rows)))),
        ctx_(ctx) {}

  double held_share() const { return static_cast<double>(held_) / static_cast<double>(rows_.rows); }

  /// Many starts take two steps on a few rows, the best settle on more, and the best of those on all.
  Gaussian best(std::size_t starts) const {
    if (held_ == rows_.rows) return {scatter_of(rows_, ctx_), ridge_};
    std::vector<std::unique_ptr<Gaussian>> found(starts);
    parallel_each(ctx_, starts, [&](std::size_t s) {
      const Matrix some = sample(kStartRows, s + 1);
      const Gaussian start(scatter_of(some.view().slice(0, rows_.cols + 1)), ridge_);
      found[s] = std::make_unique<Gaussian>(concentrate(start, some, kFirstSteps, {.threads = 1}));
    });
    const auto determinant = [](const std::unique_ptr<Gaussian>& gaussian) { return gaussian->log_determinant(); };
    std::ranges::stable_sort(found, {}, determinant);
    found.resize(std::min(starts, kFinalists));
    const Matrix more = sample(kFinalistRows, 0);
    parallel_each(ctx_, found.size(),
                  [&](std::size_t s) { *found[s] = concentrate(*found[s], more, kMostSteps, {.threads = 1}); });
    return concentrate(**std::ranges::min_element(found, {}, determinant), rows_, kMostSteps, ctx_);
  }

 private:
  Matrix sample(std::size_t count, std::size_t stream) const {
    return select_rows(rows_, Random(ctx_.seed, stream).sample(rows_.rows, std::max(count, 3 * rows_.cols)));
  }

  /// Refits to the rows that lie nearest, which lowers the determinant.
  Gaussian concentrate(Gaussian gaussian, MatrixView rows, int steps, const Context& ctx) const {
    const std::size_t held = (held_ * rows.rows + rows_.rows - 1) / rows_.rows;
    for (int step = 0; step < steps; ++step) {
      const double before = gaussian.log_determinant();
      gaussian = {scatter_of(rows, ctx, least_of(distances_from(gaussian, rows, ctx), held)), ridge_};
      if (step > 0 && before - gaussian.log_determinant() < kSettled) break;
    }
    return gaussian;
  }

  MatrixView rows_;
  double ridge_;
  std::size_t held_;
  const Context& ctx_;
};

/// How much wider a normal distribution's covariance is than that of its central `share` (Croux and Haesbroeck, 1999).
double consistency(double cols, double share) {
  return share < 1 ? share / chi_squared_share(cols + 2, chi_squared_quantile(cols, share)) : 1;
}

StagePtr fit(const Training& training, const Params& params, const Context& ctx) {
  const MatrixView rows = training.rows;
  require_covariance_fits(rows.cols);
  const Search search(rows, params, ctx);
  if (search.held_share() < 1) require_covariances_fit(kStarts, params, rows.cols);
  std::vector<float> inliers = distances_from(search.best(params[kStarts]), rows, ctx);
  const auto cols = static_cast<double>(rows.cols);
  const double limit = std::max<double>(
      consistency(cols, search.held_share()) * chi_squared_quantile(cols, kInlierShare), std::ranges::min(inliers));
  for (float& square : inliers) square = square <= limit ? 1 : 0;

  const Gaussian reweighted(scatter_of(rows, ctx, inliers), params[kRidge]);
  Dense precision = inverse(reweighted.covariance());
  const double widening = consistency(cols, kInlierShare);
  for (double& value : precision.values) value /= widening;
  return quadratic_scorer(precision, reweighted.mean());
}

Cost cost(Shape shape, const Params& params) {
  const auto step = [&](double rows) {
    rows = std::min(std::max(rows, 3 * shape.cols), shape.rows);
    return precision_cost({rows, shape.cols}, params).fit + 10 * rows;
  };
  constexpr double kUsualSteps = 15;
  return {.fit = params[kStarts] * (kFirstSteps + 1) * step(kStartRows) +
                 kUsualSteps * (kFinalists * step(kFinalistRows) + step(shape.rows)),
          .per_row = precision_cost(shape, params).per_row};
}

}  // namespace

Method mcd() {
  return {.name = "mcd",
          .aliases = {"ellipticenvelope", "elliptic_envelope", "mincovdet"},
          .summary = "Like mahalanobis, but fitted to the tightest half of the rows, so faults among them do no harm.",
          .pairing = {.linear = true, .relational = true},
          .params = {kSupport, kRidge, kStarts},
          .cost = cost,
          .fit = fit,
          .load = load_quadratic};
}

}  // namespace andon::methods::mcd
