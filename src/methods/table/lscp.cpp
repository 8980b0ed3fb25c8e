// Locally selective combination of parallel outlier ensembles (Zhao et al., 2019), over local outlier factors of
// several sizes. A row's region is its nearest rows in all the columns, where the paper takes a vote over random
// subspaces; so one search serves the region and every detector.
#include <array>

#include "methods/neighbour_evidence.hpp"
#include "methods/table/history_sample.hpp"
#include "methods/table/local_factors.hpp"
#include "methods/table/standard_score.hpp"

namespace andon::methods::lscp {
namespace {

constexpr Param<int> kDetectors{"detectors", 4, 2, 50, "Local outlier factors, with evenly spaced neighbour counts."};
constexpr Param<int> kNeighbours{"k", 40, 1, 1000, "Neighbours of the largest of them."};
constexpr Param<int> kRegion{"region", 30, 2, 1000, "Healthy rows near a row on which the detectors are compared."};
constexpr std::size_t kMostBins = 10;
constexpr double kSameCompetence = 1e-6;  // so that rounding does not choose between equals

using PerDetector = std::array<double, kDetectors.most>;

struct Detector {
  LocalFactors factors;
  StandardScore standard;
};

std::size_t neighbours_of(std::size_t detector, const Params& params) {
  return std::max<std::size_t>(1, params[kNeighbours] * (detector + 1) / params[kDetectors]);
}

class SelectiveScorer final : public Scorer {
 public:
  SelectiveScorer(NeighbourIndex index, std::vector<Detector> detectors, Matrix healthy, const Params& params)
      : index_(std::move(index)),
        detectors_(std::move(detectors)),
        healthy_(std::move(healthy)),
        targets_(healthy_.rows()),
        k_(params[kNeighbours]),
        region_(std::min<std::size_t>(params[kRegion], healthy_.rows())) {
    for (std::size_t i = 0; i < targets_.size(); ++i) targets_[i] = std::ranges::max(healthy_.row(i));
  }

  void save(Writer& out) const override {
    index_.points().save(out, "points");
    healthy_.save(out, "healthy");
    for (const Detector& detector : detectors_) {
      const Writer saved = out.append("detectors");
      detector.factors.save(saved);
      detector.standard.save(saved);
    }
  }

 private:
  Evidence score(MatrixView rows, State& /*state*/, const Context& ctx) const override {
    Evidence evidence(rows.rows, rows.cols);
    index_.search(rows, std::max(k_, region_), ctx, [&](std::size_t i, std::span<const Neighbour> nearest) {
      neighbour_evidence(rows.row(i), index_.points(), nearest.first(k_), evidence.blame.row(i));
      evidence.score[i] = positive_score(mean_of_selected(nearest));
    });
    return evidence;
  }

  /// The correlation, within the region, of a detector's scores with the highest that any detector gave.
  double competence(std::size_t detector, std::span<const Neighbour> region) const {
    const double first_score = healthy_(region[0].index, detector);
    const double first_target = targets_[region[0].index];
    double x_sum = 0, y_sum = 0, xx = 0, yy = 0, xy = 0;
    for (const Neighbour& row : region) {
      const double x = healthy_(row.index, detector) - first_score;
      const double y = targets_[row.index] - first_target;
      x_sum += x;
      y_sum += y;
      xx += x * x;
      yy += y * y;
      xy += x * y;
    }
    const auto count = static_cast<double>(region.size());
    const double spread = (count * xx - x_sum * x_sum) * (count * yy - y_sum * y_sum);
    return spread > 0 ? (count * xy - x_sum * y_sum) / std::sqrt(spread) : 0;
  }

  /// The selected detectors are those in the fullest bin of a histogram of competence; the higher bin wins a tie.
  double mean_of_selected(std::span<const Neighbour> nearest) const {
    PerDetector all{};
    const std::span<double> competences = std::span(all).first(detectors_.size());
    for (std::size_t d = 0; d < competences.size(); ++d) competences[d] = competence(d, nearest.first(region_));
    const auto [least, most] = std::ranges::minmax(competences);
    const std::size_t bins = std::min(kMostBins, competences.size());
    const double per_unit = most - least > kSameCompetence ? static_cast<double>(bins) / (most - least) : 0;
    const auto bin_of = [&](std::size_t d) {
      return std::min(bins - 1, static_cast<std::size_t>((competences[d] - least) * per_unit));
    };
    std::array<int, kMostBins> counts{};
    for (std::size_t d = 0; d < competences.size(); ++d) ++counts[bin_of(d)];
    const auto fullest = static_cast<std::size_t>(counts.rend() - std::max_element(counts.rbegin(), counts.rend())) - 1;
    double sum = 0;
    for (std::size_t d = 0; d < competences.size(); ++d) {
      if (bin_of(d) == fullest) sum += detectors_[d].standard(detectors_[d].factors(nearest));
    }
    return sum / counts[fullest];
  }

  NeighbourIndex index_;
  std::vector<Detector> detectors_;
  Matrix healthy_;  // each point's standard score from each detector
  std::vector<float> targets_;
  std::size_t k_;
  std::size_t region_;
};

StagePtr fit(const Training& training, const Params& params, const Context& ctx) {
  NeighbourIndex index(history_sample(training, params, ctx));
  require_neighbours(kNeighbours, params[kNeighbours], index.points().rows());
  const NeighbourGraph graph(index, params[kNeighbours], ctx);
  std::vector<Detector> detectors;
  Matrix healthy(graph.size(), params[kDetectors]);
  for (std::size_t d = 0; d < healthy.cols(); ++d) {
    LocalFactors factors(graph, neighbours_of(d, params), ctx);
    const std::vector<float> scores = factors.of_points(graph, ctx);
    const StandardScore standard(scores);
    for (std::size_t i = 0; i < scores.size(); ++i) healthy(i, d) = static_cast<float>(standard(scores[i]));
    detectors.push_back({std::move(factors), standard});
  }
  return std::make_shared<SelectiveScorer>(std::move(index), std::move(detectors), std::move(healthy), params);
}

StagePtr load(const Reader& in, const Params& params, std::size_t inputs) {
  Matrix points = Matrix::load(in, "points", inputs);
  Matrix healthy = Matrix::load(in, "healthy", params[kDetectors]);
  const std::vector<Reader> saved = in.list("detectors");
  Reader::require(healthy.rows() == points.rows() && saved.size() == healthy.cols(), "detectors");
  Reader::require(std::ranges::all_of(healthy.values(), [](float z) { return std::isfinite(z); }), "healthy");
  std::vector<Detector> detectors;
  detectors.reserve(saved.size());
  for (std::size_t d = 0; d < saved.size(); ++d) {
    detectors.push_back({LocalFactors(saved[d], points.rows(), neighbours_of(d, params)), StandardScore(saved[d])});
  }
  return std::make_shared<SelectiveScorer>(NeighbourIndex(std::move(points)), std::move(detectors), std::move(healthy),
                                           params);
}

Cost cost(Shape shape, const Params& params) {
  Cost search =
      local_factor_cost(history_size(shape, params), shape.cols, std::max(params[kNeighbours], params[kRegion]));
  search.per_row += params[kDetectors] * (3.0 * params[kRegion] + params[kNeighbours]);
  return search;
}

}  // namespace

Method lscp() {
  return {.name = "lscp",
          .summary = "Runs lof at several sizes, and for each row averages those that agree on its surroundings.",
          .pairing = {.by_distance = true},
          .params = {kDetectors, kNeighbours, kRegion, kHistoryRows},
          .cost = cost,
          .fit = fit,
          .load = load};
}

}  // namespace andon::methods::lscp
