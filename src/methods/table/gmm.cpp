// Gaussian mixture with full covariances, by expectation maximisation (Dempster, Laird and Rubin, 1977) from k-means.
// The score is the root of twice the negative log density, counted from the highest density that the ridge allows.
#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "methods/table/quadratic.hpp"
#include "numeric/gaussian.hpp"
#include "numeric/kmeans.hpp"
#include "numeric/parts.hpp"

namespace andon::methods::gmm {
namespace {

constexpr Param<int> kComponents{"components", 4, 1, 64, "Normal distributions in the mixture: the operating modes."};
constexpr Param<double> kRidge{"ridge", 0.01, 1e-6, 100, "Added to each variance; raise it for few rows."};
constexpr int kMostIterations = 100;
constexpr double kTolerance = 1e-3;   // of the mean log density
constexpr float kLeastShare = 1e-6F;  // of a row; a component with less does not learn from it
constexpr std::size_t kBlockRows = 384;

/// Turns each component's surprise, which is -2 log(weight * density), into its share. Returns the mixture's surprise.
float mix(std::span<float> surprises) {
  const float least = std::ranges::min(surprises);
  float sum = 0;
  for (float& value : surprises) sum += value = value - least < 40 ? std::exp((least - value) / 2) : 0;
  for (float& value : surprises) value /= sum;
  return least - 2 * std::log(sum);
}

class MixtureScorer final : public Scorer {
 public:
  MixtureScorer(std::vector<StagePtr> distances, std::vector<float> offsets)
      : distances_(std::move(distances)), offsets_(std::move(offsets)) {}

  void save(Writer& out) const override {
    out.array("offsets", offsets_);
    for (const StagePtr& distance : distances_) {
      Writer saved = out.append("components");
      distance->save(saved);
    }
  }

 private:
  Evidence score(MatrixView rows, State& /*state*/, const Context& ctx) const override {
    Evidence evidence(rows.rows, rows.cols);
    parallel_blocks(ctx, rows.rows, kBlockRows, [&](std::size_t begin, std::size_t end) {
      std::vector<Evidence> found;
      for (const StagePtr& distance : distances_) {
        State state;
        found.push_back(static_cast<const Scorer&>(*distance)(rows.slice(begin, end), state, {.threads = 1}));
      }
      std::vector<float> shares(found.size());
      for (std::size_t i = 0; i < end - begin; ++i) {
        for (std::size_t c = 0; c < found.size(); ++c) shares[c] = offsets_[c] + found[c].score[i] * found[c].score[i];
        evidence.score[begin + i] = std::sqrt(std::max(0.0F, mix(shares)));
        const Evidence& likeliest = found[std::ranges::max_element(shares) - shares.begin()];
        std::ranges::copy(likeliest.blame.row(i), evidence.blame.row(begin + i).begin());
      }
    });
    return evidence;
  }

  std::vector<StagePtr> distances_;
  std::vector<float> offsets_;  // each component's surprise at its mean
};

struct Component {
  Gaussian gaussian;
  float offset;
};

/// What the rows say of each component.
struct Tally {
  std::vector<Scatter> scatters;
  double surprise = 0;
};

/// `share(first, block, shares)` fills in one row of shares per component, and returns the block's total surprise.
template <class Share>
Tally tally(MatrixView rows, std::size_t components, const Context& ctx, Share share) {
  const auto gather = [&](Tally& part, std::size_t begin, std::size_t end) {
    for (; begin < end; begin += kBlockRows) {
      const MatrixView block = rows.slice(begin, std::min(end, begin + kBlockRows));
      Matrix shares(components, block.rows);
      part.surprise += share(begin, block, shares);
      for (std::size_t c = 0; c < components; ++c) part.scatters[c].add(block, shares.row(c));
    }
  };
  std::vector<Tally> parts = gather_parts(ctx, rows.rows, Tally{std::vector(components, Scatter(rows.cols))},
                                          components * rows.cols * rows.cols, gather);
  for (std::size_t p = 1; p < parts.size(); ++p) {
    for (std::size_t c = 0; c < components; ++c) parts[0].scatters[c].add(parts[p].scatters[c]);
    parts[0].surprise += parts[p].surprise;
  }
  return std::move(parts[0]);
}

Tally expect(MatrixView rows, std::span<const Component> mixture, const Context& ctx) {
  return tally(rows, mixture.size(), ctx, [&](std::size_t /*first*/, MatrixView block, Matrix& shares) {
    for (std::size_t c = 0; c < mixture.size(); ++c) mixture[c].gaussian.squared_distances(block, shares.row(c).data());
    double surprise = 0;
    std::vector<float> row(mixture.size());
    for (std::size_t i = 0; i < block.rows; ++i) {
      for (std::size_t c = 0; c < row.size(); ++c) row[c] = mixture[c].offset + shares(c, i);
      surprise += mix(row);
      for (std::size_t c = 0; c < row.size(); ++c) shares(c, i) = row[c] < kLeastShare ? 0 : row[c];
    }
    return surprise;
  });
}

/// A component that no row belongs to is dropped.
std::vector<Component> maximise(Tally found, double rows, double ridge, const Context& ctx) {
  std::erase_if(found.scatters, [](const Scatter& scatter) { return scatter.weight() == 0; });
  std::vector<std::optional<Gaussian>> gaussians(found.scatters.size());
  parallel_each(ctx, gaussians.size(), [&](std::size_t c) { gaussians[c].emplace(found.scatters[c], ridge); });
  std::vector<Component> mixture;
  for (std::size_t c = 0; c < gaussians.size(); ++c) {
    const double offset = gaussians[c]->log_determinant() - 2 * std::log(found.scatters[c].weight() / rows);
    mixture.push_back({std::move(*gaussians[c]), static_cast<float>(offset)});
  }
  return mixture;
}

StagePtr fit(const Training& training, const Params& params, const Context& ctx) {
  const MatrixView rows = training.rows;
  require_covariances_fit(kComponents, params, rows.cols);
  const Clusters clusters = kmeans(rows, params[kComponents], ctx);
  const auto by_cluster = [&](std::size_t first, MatrixView block, Matrix& shares) {
    for (std::size_t i = 0; i < block.rows; ++i) shares(clusters.labels[first + i], i) = 1;
    return 0.0;
  };
  const auto count = static_cast<double>(rows.rows);
  std::vector<Component> mixture =
      maximise(tally(rows, clusters.sizes.size(), ctx, by_cluster), count, params[kRidge], ctx);
  double before = INFINITY;
  for (int iteration = 0; iteration < kMostIterations && mixture.size() > 1; ++iteration) {
    Tally found = expect(rows, mixture, ctx);
    const double surprise = found.surprise / count;
    mixture = maximise(std::move(found), count, params[kRidge], ctx);
    if (std::abs(std::exchange(before, surprise) - surprise) < 2 * kTolerance) break;
  }

  std::vector<StagePtr> distances;
  std::vector<float> offsets;
  for (const auto& [gaussian, offset] : mixture) {
    distances.push_back(quadratic_scorer(inverse(gaussian.covariance()), gaussian.mean()));
    offsets.push_back(offset);
  }
  return std::make_shared<MixtureScorer>(std::move(distances), std::move(offsets));
}

StagePtr load(const Reader& in, const Params& params, std::size_t inputs) {
  std::vector<StagePtr> distances;
  for (const Reader& saved : in.list("components")) distances.push_back(load_quadratic(saved, params, inputs));
  Reader::require(!distances.empty() && std::ssize(distances) <= params[kComponents], "components");
  std::vector<float> offsets = in.array<float>("offsets", distances.size());
  return std::make_shared<MixtureScorer>(std::move(distances), std::move(offsets));
}

Cost cost(Shape shape, const Params& params) {
  constexpr double kUsualIterations = 20;
  const Cost one = precision_cost(shape, params);
  return {.fit = kUsualIterations * params[kComponents] * (one.fit + 10 * shape.rows),
          .per_row = params[kComponents] * (one.per_row + 10)};
}

}  // namespace

Method gmm() {
  return {.name = "gmm",
          .aliases = {"gaussianmixture", "gaussian_mixture"},
          .summary = "Like mahalanobis for a few operating modes, each with its own correlations.",
          .pairing = {.linear = true, .relational = true},
          .params = {kComponents, kRidge},
          .cost = cost,
          .fit = fit,
          .load = load};
}

}  // namespace andon::methods::gmm
