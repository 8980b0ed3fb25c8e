// A memory bank of good patches: a patch scores by its distance to the nearest of them.
#pragma once

#include "methods/image/image_method.hpp"

namespace andon::methods {

struct BankStyle {
  double share = 1;          // of the good patches that is kept
  std::size_t most = 0;      // patches kept
  std::size_t turns = 1;     // of each good image
  double highest_share = 0;  // of an image's patches, whose mean distance is its score
};

/// Each fold has a greedy coreset of its own, so that the others know nothing of it.
FittedDetector fit_bank(const GoodPatches& good, const BankStyle& style, const Context& ctx);

ImageDetectorPtr load_bank(const Reader& in, const BankStyle& style, std::size_t channels);

Cost bank_cost(GridShape shape, const BankStyle& style);

/// Of a bank whose style follows from its method's parameters.
template <BankStyle (*kStyle)(const Params&)>
constexpr ImageDetection bank_detection(std::string_view partner) {
  return {.finding = "local defect",
          .partner = partner,
          .cost = [](GridShape shape, const Params& params) { return bank_cost(shape, kStyle(params)); },
          .fit = [](const GoodPatches& good, const Params& params,
                    const Context& ctx) { return fit_bank(good, kStyle(params), ctx); },
          .load = [](const Reader& in, const Params& params,
                     std::size_t channels) { return load_bank(in, kStyle(params), channels); }};
}

}  // namespace andon::methods
