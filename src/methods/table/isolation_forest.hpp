// What the plain and the extended isolation forest share. Both add a term for values outside the healthy range.
// `width` is the number of columns that a split combines.
#pragma once

#include "methods/method.hpp"

namespace andon::methods {

inline constexpr Param<int> kForestTrees{"trees", 100, 1, 5000, "Trees in the forest."};
inline constexpr Param<int> kForestSamples{"samples", 256, 2, 8192, "Healthy rows that each tree is grown on."};

inline constexpr Param<double> kForestBeyond{"beyond", 0.1, 0, 10,
                                             "Weight of values outside the healthy range; 0 gives the paper's score."};

StagePtr fit_isolation_forest(const Training& training, const Params& params, std::size_t width, const Context& ctx);

StagePtr load_isolation_forest(const Reader& in, const Params& params, std::size_t width, std::size_t inputs);

Cost isolation_forest_cost(Shape shape, const Params& params, double width);

}  // namespace andon::methods
