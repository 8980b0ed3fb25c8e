// PatchCore (Roth et al., 2022): the greatest distance from a patch to a greedy coreset of the good ones. The paper's
// reweighting of that distance is left out.
#include "methods/image/patch_bank.hpp"

namespace andon::methods::patchcore {
namespace {

constexpr Param<double> kShare{"share", 0.1, 0.001, 1, "The share of the good patches that the coreset keeps."};
constexpr Param<int> kMost{"max_patches", 10'000, 16, 500'000, "The most patches that it keeps."};

BankStyle style(const Params& params) {
  return {.share = params[kShare],
          .most = static_cast<std::size_t>(params[kMost]),
          .turns = static_cast<std::size_t>(params[kTurns])};
}

constexpr ImageDetection kDetection = bank_detection<style>("resnet50");

}  // namespace

Method patchcore() {
  return {.name = "patchcore",
          .summary = "Flags the one patch that is least like any good patch.",
          .needs = 0,
          .params = {kShare, kMost, kTurns},
          .image_detection = &kDetection};
}

}  // namespace andon::methods::patchcore
