// The limits between a part's three verdicts, and what a model of images is told to overlook.
#include <cmath>

#include "agents/agents.hpp"
#include "engine/image_plan.hpp"
#include "methods/catalogue.hpp"
#include "numeric/random.hpp"
#include "support/support.hpp"
#include "tasks/images/good_images.hpp"
#include "tasks/images/limits.hpp"

namespace andon::testing {
namespace {

std::vector<PartScore> parts_from(float lowest, std::size_t count) {
  std::vector<PartScore> parts(count);
  for (std::size_t i = 0; i < count; ++i) parts[i].score = lowest + 0.1F * static_cast<float>(i);
  return parts;
}

TEST(PartLimits, PassLessTheFewerGoodImagesVouch) {
  const PartLimits many = KnownParts().limits(0.01, 400);
  EXPECT_NEAR(many.pass, -std::log10(0.03), 1e-6);
  EXPECT_EQ(many({1.4F}), PartVerdict::normal);
  EXPECT_EQ(many({1.6F}), PartVerdict::needs_review);
  EXPECT_EQ(many({2}), PartVerdict::anomalous);
  EXPECT_EQ(many({0, false}), PartVerdict::needs_review);
  EXPECT_EQ(many({9, false, false}), PartVerdict::needs_review);
  EXPECT_EQ(many({NAN}), PartVerdict::needs_review);
  EXPECT_NEAR(KnownParts().limits(0.01, 19).pass, 1, 1e-6);
  EXPECT_EQ(KnownParts().limits(0.01, 3)({100}), PartVerdict::needs_review);

  const std::vector<ImageScore> held_out{{3, {2, 2}}, {1, {2, 2}}, {2, {2, 2}}};
  EXPECT_FLOAT_EQ(raw_limits(held_out, 4, true).match, 1.07F);
  EXPECT_FLOAT_EQ(raw_limits(held_out, 4, false).match, 2);
  EXPECT_FLOAT_EQ(raw_limits(held_out, 10, true).match, 2.14F);
  EXPECT_FLOAT_EQ(raw_limits(held_out, 10, true).differ, 3.3F);
  EXPECT_TRUE(std::isinf(raw_limits(held_out, 16, true).match));
  EXPECT_EQ(raw_limits(held_out, 16, true).differ, 0);

  ImageScore new_all_over{3, {2, 2}};
  new_all_over.map.values = {2, 2, 2, 2};
  EXPECT_EQ(mismatch_of(new_all_over, true), 2);
  EXPECT_EQ(mismatch_of(new_all_over, false), 3);
}

TEST(PartLimits, LetNoMoreKnownBadPartsPassThanTheEscapeRate) {
  for (const std::size_t count : {1, 10, 19, 100}) {
    for (const double rate : {0.001, 0.05, 0.5}) {
      const KnownParts known{.bad = parts_from(0.4F, count), .escape_rate = rate};
      const PartLimits limits = known.limits(0.01, 64);
      EXPECT_LE(limits.count(known.bad, PartVerdict::normal), rate * static_cast<double>(count));
      EXPECT_GT(limits.pass, 0);
      EXPECT_EQ(limits.reject, 2);
    }
  }
  KnownParts one_unseen{.bad = parts_from(1, 10)};
  one_unseen.bad[0].score = 0.01F;
  EXPECT_LT(one_unseen.limits(0.01, 64).pass, 0.01);
  // Plain defects spare good parts the review, but only if they are enough to show the rate.
  EXPECT_EQ(KnownParts{.bad = parts_from(9, 19)}.limits(0.01, 19).pass, 2);
  EXPECT_NEAR(KnownParts{.bad = parts_from(9, 18)}.limits(0.01, 19).pass, 1, 1e-6);
}

TEST(PartLimits, AreNeverLoosenedByConfirmedFaults) {
  KnownParts known{.bad = parts_from(1, 3)};
  const float before = known.limits(0.01, 64).pass;
  known.confirmed.assign(30, {"event", {50}});
  EXPECT_EQ(known.limits(0.01, 64).pass, before);
  known.confirmed = {{"event", {0.2F}}};
  EXPECT_LT(known.limits(0.01, 64).pass, 0.2);
}

TEST(PartLimits, PassNothingWherePlantedDefectsGoUnseen) {
  KnownParts known{.planted = {{0.1F, {5}}, {0.2F, {0}}, {0.2F, {5}}, {0.3F, {5}}, {0.3F, {5}}, {0.3F, {5}}}};
  EXPECT_EQ(known.smallest_seen(known.limits(0.01, 64)), 0.3F);
  known.planted[3].seen.score = 0;
  EXPECT_FALSE(known.smallest_seen(known.limits(0.01, 64)));
  EXPECT_EQ(known.limits(0.01, 64)({0}), PartVerdict::normal);
  known.planted[4].seen.score = 0;
  EXPECT_EQ(known.limits(0.01, 64)({0}), PartVerdict::needs_review);
}

TEST(RateIntervals, MatchScipy) {
  for (const auto& [hits, tries, low, high] : {std::tuple{0, 10, 0.0, 0.308497},
                                               {3, 64, 0.009773, 0.130935},
                                               {10, 10, 0.691503, 1.0},
                                               {2000, 4000, 0.484385, 0.515615}}) {
    EXPECT_NEAR(rate_interval(hits, tries).low, low, 1e-5);
    EXPECT_NEAR(rate_interval(hits, tries).high, high, 1e-5);
  }
}

/// Gives the highest level at which the pixel lies in a region that is `extent` long.
float level_of_long_region(const Picture& plane, std::size_t pixel, std::size_t extent) {
  const auto width = static_cast<int>(plane.width);
  for (float level = plane.values[pixel];; --level) {
    std::set<std::pair<int, int>> region{{pixel % width, pixel / width}};
    for (std::size_t size = 0; std::exchange(size, region.size()) < region.size();) {
      for (const auto& [x, y] : std::set(region)) {
        for (int v = std::max(y - 1, 0); v < std::min<int>(y + 2, static_cast<int>(plane.height)); ++v) {
          for (int u = std::max(x - 1, 0); u < std::min(x + 2, width); ++u) {
            if (plane.at(u, v) >= level) region.emplace(u, v);
          }
        }
      }
    }
    const auto [top, bottom] = std::ranges::minmax(region, {}, &std::pair<int, int>::second);
    if (std::max(region.rbegin()->first - region.begin()->first, bottom.second - top.second) + 1 >=
        static_cast<int>(extent))
      return level;
  }
}

TEST(Despeckling, MatchesItsDefinition) {
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    Random random(seed);
    Picture picture(7, 5);
    for (float& value : picture.values) value = static_cast<float>(random.below(9));
    const std::size_t extent = 2 + seed % 3;
    Picture expected = picture;
    for (int pass = 0; pass < 2; ++pass) {
      const Picture before = expected;
      for (std::size_t p = 0; p < before.values.size(); ++p)
        expected.values[p] = -level_of_long_region(before, p, extent);
    }
    despeckle(picture, extent);
    EXPECT_EQ(picture.values, expected.values) << seed;
  }
}

TEST(GoodImages, SpreadEachVariantOverTheFolds) {
  const GoodImages good{.files = std::vector<ImageFile>(14), .variants = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 2, 2}};
  EXPECT_THAT(good.folds(), ::testing::ElementsAre(0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 0, 1, 2, 3));
}

TEST(ImagePlans, KeepTheirPatchDetectorAndResolutionWhateverTheBudget) {
  Brief brief{.profile = {.kind = Kind::image, .rows = 6}};
  brief.profile.task_type = kOneClass;
  brief.profile.images = {2236, 2236, 8, true};
  brief.sop = embedded_consultant()->advise("", brief.profile, {});
  brief.fitting.rows = 6;
  brief.scored_rows = 24;
  for (const std::size_t shortlist : {1, 2}) {
    brief.shortlist = shortlist;
    double size = 0;
    for (brief.budget_seconds = 30; brief.budget_seconds < 5000; brief.budget_seconds *= 1.3) {
      const std::vector<Candidate> ranked = sop_judge()->rank(embedded_strategist()->propose(brief, {}), brief, {});
      const Plan& first = std::ranges::find(ranked, true, &Candidate::chosen)->plan;
      ASSERT_EQ(first.features.method + '>' + first.detector.method, "dinov2_small>patch_neighbours")
          << brief.budget_seconds;
      ASSERT_GE(first.features.params.values.at("size"), size);
      size = first.features.params.values.at("size");
    }
    EXPECT_EQ(size, 392);
  }
}

}  // namespace
}  // namespace andon::testing
