// Extended isolation forest (Hariri, Kind and Brunner, 2019): cuts at a slant. Each column's weight is over its range
// in the node, and the cut falls among the node's rows, so that no branch is empty.
#include "methods/table/isolation_forest.hpp"

namespace andon::methods::extended_iforest {
namespace {

constexpr Param<int> kColumns{"columns", 3, 2, 1000, "Columns that each cut combines."};

StagePtr fit(const Training& training, const Params& params, const Context& ctx) {
  return fit_isolation_forest(training, params, params[kColumns], ctx);
}

StagePtr load(const Reader& in, const Params& params, std::size_t inputs) {
  return load_isolation_forest(in, params, params[kColumns], inputs);
}

Cost cost(Shape shape, const Params& params) { return isolation_forest_cost(shape, params, params[kColumns]); }

}  // namespace

Method extended_iforest() {
  return {.name = "extended_iforest",
          .aliases = {"eif", "extended_isolation_forest", "extendedisolationforest"},
          .summary = "Like iforest, with slanting cuts that also catch a broken relation between columns.",
          .params = {kForestTrees, kForestSamples, kColumns, kForestBeyond},
          .cost = cost,
          .fit = fit,
          .load = load};
}

}  // namespace andon::methods::extended_iforest
