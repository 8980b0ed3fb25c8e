#include <algorithm>
#include <cmath>

#include "methods/method.hpp"

namespace andon::methods::one_hot {
namespace {

// Scaling leaves a column alone that was constant in training, so a level never seen there stands out by this much.
constexpr float kOtherLevel = 10;
constexpr std::uint32_t kMostLevels = 4096;

class OneHot final : public Transform {
 public:
  explicit OneHot(std::vector<std::uint32_t> levels) : levels_(std::move(levels)) {
    for (std::size_t j = 0; j < levels_.size(); ++j) sources_.insert(sources_.end(), levels_[j] + 1, j);
  }

  std::size_t outputs() const override { return sources_.size(); }
  void save(Writer& out) const override { out.array("levels", levels_); }

  Matrix blame_inputs(MatrixView inputs, Matrix blame) const override {
    if (outputs() == inputs.cols) return blame;
    Matrix merged(inputs.rows, inputs.cols);
    for (std::size_t i = 0; i < inputs.rows; ++i) {
      for (std::size_t k = 0; k < outputs(); ++k)
        merged(i, sources_[k]) = std::max(merged(i, sources_[k]), blame(i, k));
    }
    return merged;
  }

 private:
  Matrix apply(MatrixView rows, State& /*state*/, const Context& /*ctx*/) const override {
    if (outputs() == rows.cols) return Matrix(rows);
    Matrix result(rows.rows, outputs());
    for (std::size_t i = 0; i < rows.rows; ++i) {
      float* out = result.row(i).data();
      for (std::size_t j = 0; j < rows.cols; ++j) {
        const float value = rows(i, j);
        if (levels_[j] == 0 || std::isnan(value)) {
          std::fill_n(out, levels_[j] + 1, value);
        } else if (value >= 0 && value < static_cast<float>(levels_[j])) {
          out[static_cast<std::size_t>(value)] = 1;
        } else {
          out[levels_[j]] = kOtherLevel;
        }
        out += levels_[j] + 1;
      }
    }
    return result;
  }

  std::vector<std::uint32_t> levels_;
  std::vector<std::size_t> sources_;
};

StagePtr fit(const Training& training, const Params& /*params*/, const Context& /*ctx*/) {
  std::vector<std::uint32_t> levels = training.levels;
  levels.resize(training.rows.cols());
  return std::make_shared<OneHot>(std::move(levels));
}

StagePtr load(const Reader& in, const Params& /*params*/, std::size_t inputs) {
  auto levels = in.array<std::uint32_t>("levels", inputs);
  Reader::require(std::ranges::max(levels) <= kMostLevels, "levels");
  return std::make_shared<OneHot>(std::move(levels));
}

}  // namespace

Method one_hot() {
  return {.name = "one_hot",
          .aliases = {"onehotencoder", "categories"},
          .role = Role::prepare,
          .summary = "Gives each level of a category a column, and rare or new levels one more.",
          .needs = 0,
          .provides = kNumeric,
          .fit = fit,
          .load = load};
}

}  // namespace andon::methods::one_hot
