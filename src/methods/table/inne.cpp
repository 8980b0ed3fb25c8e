// Isolation using nearest-neighbour ensembles (Bandaragoda et al., 2018), with PyOD's ratio of squared radii, plus a
// term for values outside the healthy range.
#include "methods/neighbour_evidence.hpp"
#include "methods/table/envelope.hpp"
#include "numeric/random.hpp"
#include "numeric/spheres.hpp"

namespace andon::methods::inne {
namespace {

constexpr Param<int> kEstimators{"estimators", 200, 1, 2000, "Sets of spheres in the ensemble."};
constexpr Param<int> kSamples{"samples", 8, 2, 256, "Healthy rows in each set; each is the centre of a sphere."};
constexpr float kExcessWeight = 0.1F;
constexpr std::size_t kBatchRows = 24;

class SphereScorer final : public Scorer {
 public:
  SphereScorer(Matrix centres, std::size_t samples, Envelope envelope)
      : centres_(std::move(centres)),
        samples_(samples),
        sets_(centres_.rows() / samples),
        envelope_(std::move(envelope)),
        radii_(centres_.rows(), INFINITY),
        isolations_(centres_.rows()) {
    std::vector<std::size_t> order(centres_.rows());
    for (std::size_t s = 0; s < order.size(); ++s) order[s] = centre_of(s);
    panels_ = kernels::Panels(select_rows(centres_, order), 1, std::vector<float>(order.size()), 0);

    std::vector<std::size_t> nearest(order.size());
    for (std::size_t s = 0; s < order.size(); ++s) {
      for (std::size_t other = s % sets_; other < order.size(); other += sets_) {
        const float square = squared_distance(centres_.row(order[s]), centres_.row(order[other]));
        if (other == s || square >= radii_[s]) continue;
        radii_[s] = square;
        nearest[s] = other;
      }
    }
    for (std::size_t s = 0; s < order.size(); ++s) {
      isolations_[s] = radii_[s] > 0 ? 1 - radii_[nearest[s]] / radii_[s] : 0;
    }
  }

  void save(Writer& out) const override {
    out.count("samples", samples_);
    centres_.save(out, "centres");
    envelope_.save(out);
  }

 private:
  /// Spheres are numbered across the sets, so that one vector instruction serves several sets.
  std::size_t centre_of(std::size_t sphere) const { return sphere % sets_ * samples_ + sphere / sets_; }

  Evidence score(MatrixView rows, State& /*state*/, const Context& ctx) const override {
    Evidence evidence(rows.rows, rows.cols);
    parallel_blocks(ctx, rows.rows, 10 * kBatchRows, [&](std::size_t begin, std::size_t end) {
      Matrix squares(std::min(kBatchRows, end - begin), centres_.rows());
      for (std::size_t i = begin; i < end; ++i) {
        const std::size_t place = (i - begin) % kBatchRows;
        if (place == 0) {
          kernels::squared_distances(rows.slice(i, std::min(end, i + kBatchRows)), panels_, squares.values().data());
        }
        const auto [isolation, sphere] = kernels::cover(squares.row(place), radii_, isolations_, sets_);
        const Neighbour nearest{0, static_cast<std::uint32_t>(centre_of(sphere))};
        neighbour_evidence(rows.row(i), centres_, {&nearest, 1}, evidence.blame.row(i));
        evidence.score[i] = isolation + kExcessWeight * std::log1p(envelope_.total_excess(rows.row(i)));
      }
    });
    return evidence;
  }

  Matrix centres_;  // set after set
  std::size_t samples_;
  std::size_t sets_;
  Envelope envelope_;
  std::vector<float> radii_;  // squared
  std::vector<float> isolations_;
  kernels::Panels panels_;
};

StagePtr fit(const Training& training, const Params& params, const Context& ctx) {
  const std::size_t samples = std::min<std::size_t>(params[kSamples], training.rows.rows());
  if (samples < 2) throw Error(ErrorCode::fit_failed, "One row makes no sphere", "Give more healthy rows");
  Matrix centres;
  for (int set = 0; set < params[kEstimators]; ++set) {
    centres.append(select_rows(training.rows, Random(ctx.seed, set).sample(training.rows.rows(), samples)));
  }
  return std::make_shared<SphereScorer>(std::move(centres), samples, Envelope(training.rows, ctx));
}

StagePtr load(const Reader& in, const Params& /*params*/, std::size_t inputs) {
  Matrix centres = Matrix::load(in, "centres", inputs);
  const std::size_t samples = in.count("samples", static_cast<std::size_t>(kSamples.most));
  Reader::require(samples >= 2 && centres.rows() % samples == 0, "samples");
  return std::make_shared<SphereScorer>(std::move(centres), samples, Envelope(in, inputs));
}

Cost cost(Shape shape, const Params& params) {
  const double centres = static_cast<double>(params[kEstimators]) * params[kSamples];
  return {.fit = (centres * params[kSamples] + shape.rows) * shape.cols,
          .per_row = centres * (0.3 + 2 * Cost::kKernel * shape.cols)};
}

}  // namespace

Method inne() {
  return {
      .name = "inne",
      .summary = "Flags rows outside, or only in wide, spheres around random healthy rows; adapts to local density.",
      .pairing = {.by_distance = true},
      .params = {kEstimators, kSamples},
      .cost = cost,
      .fit = fit,
      .load = load};
}

}  // namespace andon::methods::inne
