#include "methods/method.hpp"
#include "methods/prepare/imputer.hpp"
#include "numeric/statistics.hpp"

namespace andon::methods {

float typical_value(const Training& training, std::size_t column) {
  std::vector<double> values = column_of(training.rows, column);
  if (!training.is_category(column)) return values.empty() ? 0 : static_cast<float>(quantile(values, 0.5));
  std::vector<std::size_t> counts(training.levels[column] + 1);
  for (const double code : values) ++counts[static_cast<std::size_t>(code)];
  return static_cast<float>(std::ranges::max_element(counts) - counts.begin());
}

namespace impute_median {
namespace {

class MedianImputer final : public Imputer {
 public:
  explicit MedianImputer(std::vector<float> typical) : Imputer(typical.size()), typical_(std::move(typical)) {}
  void save(Writer& out) const override { out.array("typical", typical_); }

 private:
  void fill(std::span<float> row, std::span<const std::size_t> gaps) const override {
    for (const std::size_t j : gaps) row[j] = typical_[j];
  }

  std::vector<float> typical_;
};

StagePtr fit(const Training& training, const Params& /*params*/, const Context& /*ctx*/) {
  std::vector<float> typical(training.rows.cols());
  for (std::size_t j = 0; j < typical.size(); ++j) typical[j] = typical_value(training, j);
  return std::make_shared<MedianImputer>(std::move(typical));
}

StagePtr load(const Reader& in, const Params& /*params*/, std::size_t inputs) {
  return std::make_shared<MedianImputer>(in.array<float>("typical", inputs));
}

}  // namespace

Method impute_median() {
  return {.name = "impute_median",
          .aliases = {"simpleimputer", "impute"},
          .role = Role::prepare,
          .summary = "Fills a gap with the column's median, or a category's commonest level.",
          .needs = 0,
          .provides = kComplete,
          .fit = fit,
          .load = load};
}

}  // namespace impute_median
}  // namespace andon::methods
