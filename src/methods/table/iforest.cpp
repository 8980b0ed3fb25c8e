// Isolation forest (Liu, Ting and Zhou, 2008).
#include "methods/table/isolation_forest.hpp"

namespace andon::methods::iforest {
namespace {

StagePtr fit(const Training& training, const Params& params, const Context& ctx) {
  return fit_isolation_forest(training, params, 1, ctx);
}

StagePtr load(const Reader& in, const Params& params, std::size_t inputs) {
  return load_isolation_forest(in, params, 1, inputs);
}

Cost cost(Shape shape, const Params& params) { return isolation_forest_cost(shape, params, 1); }

}  // namespace

Method iforest() {
  return {.name = "iforest",
          .aliases = {"isolation_forest", "isolationforest"},
          .summary = "Flags rows that a few random cuts set apart; quick, and tolerant of long tails.",
          .params = {kForestTrees, kForestSamples, kForestBeyond},
          .cost = cost,
          .fit = fit,
          .load = load};
}

}  // namespace andon::methods::iforest
