// A Shewhart chart on every column at once. The columns come scaled, so one limit serves them all.
#include <algorithm>
#include <cmath>

#include "methods/method.hpp"
#include "numeric/column_moments.hpp"

namespace andon::methods::control_limits {
namespace {

class LimitScorer final : public Scorer {
 public:
  explicit LimitScorer(std::vector<float> centres) : centres_(std::move(centres)) {}
  void save(Writer& out) const override { out.array("centres", centres_); }

 private:
  Evidence score(MatrixView rows, State& /*state*/, const Context& /*ctx*/) const override {
    Evidence evidence(rows.rows, rows.cols);
    for (std::size_t i = 0; i < rows.rows; ++i) {
      const std::span<float> blame = evidence.blame.row(i);
      for (std::size_t j = 0; j < rows.cols; ++j) blame[j] = std::abs(rows(i, j) - centres_[j]);
      const float largest = evidence.score[i] = std::ranges::max(blame);
      // Columns share the blame only if they come near the largest.
      for (float& share : blame) share = largest > 0 ? std::pow(share / largest, 8.0F) : 0;
    }
    return evidence;
  }

  std::vector<float> centres_;
};

StagePtr fit(const Training& training, const Params& /*params*/, const Context& ctx) {
  std::vector<float> centres;
  for (const Moments& column : column_moments(training.rows, ctx)) centres.push_back(static_cast<float>(column.mean));
  return std::make_shared<LimitScorer>(std::move(centres));
}

StagePtr load(const Reader& in, const Params& /*params*/, std::size_t inputs) {
  return std::make_shared<LimitScorer>(in.array<float>("centres", inputs));
}

}  // namespace

Method control_limits() {
  return {.name = "control_limits",
          .aliases = {"shewhart"},
          .summary = "The one column that lies farthest from its healthy mean; many quiet columns do not dilute it.",
          .fit = fit,
          .load = load};
}

}  // namespace andon::methods::control_limits
