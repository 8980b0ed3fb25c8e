// Hot-deck imputation. A gap takes a value that really occurred, which suits detectors that look for similar rows.
#include "methods/method.hpp"
#include "methods/prepare/imputer.hpp"
#include "numeric/column_moments.hpp"
#include "numeric/random.hpp"

namespace andon::methods::impute_nearest {
namespace {

constexpr Param<int> kDonors{"donors", 512, 1, 100000, "Healthy rows kept to copy from."};
constexpr float kMostPerColumn = 9;  // a faulty reading must not choose the donor on its own
constexpr float kUnknown = 2;        // the mean squared difference of two standardised readings

class NearestImputer final : public Imputer {
 public:
  NearestImputer(Matrix donors, std::vector<float> factors, std::vector<float> typical)
      : Imputer(factors.size()),
        donors_(std::move(donors)),
        factors_(std::move(factors)),
        typical_(std::move(typical)) {}

  void save(Writer& out) const override {
    donors_.save(out, "donors");
    out.array("factors", factors_);
    out.array("typical", typical_);
  }

 private:
  void fill(std::span<float> row, std::span<const std::size_t> gaps) const override {
    std::vector<float> distances(donors_.cols());
    for (std::size_t j = 0; j < row.size(); ++j) {
      if (std::isnan(row[j])) continue;
      const float* donor = donors_.row(j).data();
      const float value = row[j];
      const float factor = factors_[j];
#pragma omp simd
      for (std::size_t n = 0; n < distances.size(); ++n) {
        const float difference = (donor[n] - value) * factor;
        const float square = difference * difference;
        distances[n] += (square < kMostPerColumn ? square : kMostPerColumn) -
                        (std::isnan(square) ? kMostPerColumn - kUnknown : 0.0F);
      }
    }
    for (const std::size_t j : gaps) {
      row[j] = typical_[j];
      float least = INFINITY;
      for (std::size_t n = 0; n < distances.size(); ++n) {
        if (distances[n] >= least || std::isnan(donors_(j, n))) continue;
        least = distances[n];
        row[j] = donors_(j, n);
      }
    }
  }

  Matrix donors_;  // one row per column
  std::vector<float> factors_;
  std::vector<float> typical_;  // for a column that no donor has
};

StagePtr fit(const Training& training, const Params& params, const Context& ctx) {
  const Matrix sample = select_rows(training.rows, Random(ctx.seed).sample(training.rows.rows(), params[kDonors]));
  Matrix donors(sample.cols(), sample.rows());
  std::vector<float> factors(donors.rows());
  std::vector<float> typical(donors.rows());
  const std::vector<Moments> columns = column_moments(sample);
  for (std::size_t j = 0; j < donors.rows(); ++j) {
    for (std::size_t n = 0; n < donors.cols(); ++n) donors(j, n) = sample(n, j);
    const double deviation = columns[j].deviation;
    if (std::isnan(deviation)) typical[j] = typical_value(training, j);
    const double factor = deviation > 1e-30 ? 1 / deviation : 0;
    factors[j] = training.is_category(j) ? kMostPerColumn : static_cast<float>(factor);  // levels are equal or far
  }
  return std::make_shared<NearestImputer>(std::move(donors), std::move(factors), std::move(typical));
}

StagePtr load(const Reader& in, const Params& /*params*/, std::size_t inputs) {
  Matrix donors = Matrix::load(in, "donors");
  Reader::require(donors.rows() == inputs, "donors");
  return std::make_shared<NearestImputer>(std::move(donors), in.array<float>("factors", inputs),
                                          in.array<float>("typical", inputs));
}

}  // namespace

Method impute_nearest() {
  return {.name = "impute_nearest",
          .aliases = {"knnimputer"},
          .role = Role::prepare,
          .summary = "Fills a gap from the healthy row that is most alike in the other columns.",
          .needs = 0,
          .provides = kComplete,
          .params = {kDonors},
          .fit = fit,
          .load = load};
}

}  // namespace andon::methods::impute_nearest
