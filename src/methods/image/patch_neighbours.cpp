// AnomalyDINO (Damm et al., 2025): the mean distance to the nearest good patch, over an image's most unusual patches.
// It masks no background, and thins a large bank to a coreset.
#include "methods/image/patch_bank.hpp"

namespace andon::methods::patch_neighbours {
namespace {

constexpr Param<double> kHighest{"highest_share", 0.01, 0, 1, "The share of an image's patches that make its score."};
constexpr Param<int> kMost{"max_patches", 24'000, 16, 500'000, "The most good patches kept."};

BankStyle style(const Params& params) {
  return {.most = static_cast<std::size_t>(params[kMost]),
          .turns = static_cast<std::size_t>(params[kTurns]),
          .highest_share = params[kHighest]};
}

constexpr ImageDetection kDetection = bank_detection<style>("dinov2_small");

}  // namespace

Method patch_neighbours() {
  return {.name = "patch_neighbours",
          .aliases = {"patch_neighbors", "anomalydino", "anomaly_dino"},
          .summary = "Flags scratches, dents and stains, as patches unlike any good one.",
          .needs = 0,
          .params = {kHighest, kMost, kTurns},
          .image_detection = &kDetection};
}

}  // namespace andon::methods::patch_neighbours
