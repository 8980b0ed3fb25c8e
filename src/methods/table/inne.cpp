// Isolation using nearest-neighbour ensembles (Bandaragoda et al., 2018), with PyOD's ratio of squared radii, plus a
// term for values outside the healthy range.
#include "methods/neighbour_evidence.hpp"
#include "methods/table/envelope.hpp"
#include "numeric/random.hpp"

namespace andon::methods {
namespace {

constexpr Param<int> kEstimators{"estimators", 200, 1, 2000, "Sets of spheres in the ensemble."};
constexpr Param<int> kSamples{"samples", 8, 2, 256, "Healthy rows in each set; each is the centre of a sphere."};
constexpr float kExcessWeight = 0.1F;
constexpr float kSlack =
    1e-4F;  // a row on a sphere, as its nearest centre's duplicates are, is inside despite rounding

class SphereScorer final : public Scorer {
 public:
  SphereScorer(Matrix centres, std::size_t samples, Envelope envelope)
      : centres_(std::move(centres)),
        samples_(samples),
        envelope_(std::move(envelope)),
        radii_(centres_.rows(), INFINITY),
        isolations_(centres_.rows()),
        panels_(centres_, 1, std::vector<float>(centres_.rows()), 0) {
    std::vector<std::size_t> nearest(centres_.rows());
    for (std::size_t c = 0; c < centres_.rows(); ++c) {
      const std::size_t first = c - c % samples_;
      for (std::size_t other = first; other < first + samples_; ++other) {
        const float square = squared_distance(centres_.row(c), centres_.row(other));
        if (other == c || square >= radii_[c]) continue;
        radii_[c] = square;
        nearest[c] = other;
      }
    }
    for (std::size_t c = 0; c < centres_.rows(); ++c)
      isolations_[c] = radii_[c] > 0 ? 1 - radii_[nearest[c]] / radii_[c] : 0;
  }

  void save(Writer& out) const override {
    out.count("samples", samples_);
    centres_.save(out, "centres");
    envelope_.save(out);
  }

 private:
  Evidence score(MatrixView rows, State& /*state*/, const Context& ctx) const override {
    Evidence evidence(rows.rows, rows.cols);
    parallel_blocks(ctx, rows.rows, 24, [&](std::size_t begin, std::size_t end) {
      Matrix squares(end - begin, centres_.rows());
      kernels::squared_distances(rows.slice(begin, end), panels_, squares.values().data());
      for (std::size_t i = begin; i < end; ++i) {
        const auto to_centres = squares.row(i - begin);
        const Neighbour nearest{0,
                                static_cast<std::uint32_t>(std::ranges::min_element(to_centres) - to_centres.begin())};
        neighbour_evidence(rows.row(i), centres_, {&nearest, 1}, evidence.blame.row(i));
        float outside = 0;
        for (std::size_t j = 0; j < rows.cols; ++j) outside += envelope_.excess(j, rows(i, j));
        evidence.score[i] = mean_isolation(to_centres) + kExcessWeight * std::log1p(outside);
      }
    });
    return evidence;
  }

  /// In each set, that of the smallest sphere that holds the row; 1 if none does.
  float mean_isolation(std::span<const float> squares) const {
    float sum = 0;
    for (std::size_t first = 0; first < squares.size(); first += samples_) {
      float smallest = INFINITY;
      float isolation = 1;
      for (std::size_t c = first; c < first + samples_; ++c) {
        const float radius = squares[c] <= (1 + kSlack) * radii_[c] ? radii_[c] : INFINITY;
        isolation = radius < smallest ? isolations_[c] : isolation;
        smallest = std::min(smallest, radius);
      }
      sum += isolation;
    }
    return sum * static_cast<float>(samples_) / static_cast<float>(squares.size());
  }

  Matrix centres_;  // set after set
  std::size_t samples_;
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
  return std::make_shared<SphereScorer>(std::move(centres), samples, Envelope(training.rows));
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
          .per_row = centres * (2 + 2 * Cost::kKernel * shape.cols)};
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

}  // namespace andon::methods
