// Detectors for images, on made-up grids of patches.
#include <cmath>
#include <numeric>

#include "engine/image_plan.hpp"
#include "methods/fitting.hpp"
#include "numeric/linalg.hpp"
#include "numeric/neighbours.hpp"
#include "numeric/random.hpp"
#include "support/support.hpp"
#include "tasks/images/image_trainer.hpp"
#include "tasks/images/inspect_folder.hpp"

namespace andon::testing {
namespace {

constexpr std::size_t kWidth = 8;
constexpr std::size_t kHeight = 6;

/// Its left half is of one material and its right half of another, or the other way round.
PatchGrid part(std::uint64_t number, std::size_t channels = 6, bool mirrored = false) {
  Random random(number);
  PatchGrid grid(kWidth, kHeight, channels);
  for (float& value : grid.patches.values()) value = 0.1F * static_cast<float>(random.normal());
  for (std::size_t p = 0; p < kWidth * kHeight; ++p)
    grid.patches(p, 0) += (p % kWidth < kWidth / 2) == mirrored ? 1 : -1;
  return grid;
}

class Parts final : public GoodPatches {
 public:
  explicit Parts(std::size_t count, std::size_t channels = 6) : count_(count), channels_(channels) {}
  std::size_t images() const override { return count_; }
  PatchGrid patches(const View& view) const override {
    return part(view.image + 1000 * std::lround(std::abs(view.warp.degrees)), channels_);
  }

 private:
  std::size_t count_;
  std::size_t channels_;
};

Plan plan_of(std::string_view detector, Params params = {}) {
  return validated({.detector = {std::string(detector), std::move(params)}}, Kind::image);
}

std::vector<Plan> every_detector() {
  std::vector<Plan> plans;
  for (const Method& method : every_method()) {
    if (method.role == Role::detector && method.suits(Kind::image) && is_at_hand(method))
      plans.push_back(plan_of(method.name));
  }
  return plans;
}

TEST(ImageDetectors, FindAForeignPatchAndKeepTheirAnswersWhenSaved) {
  PatchGrid marked = part(500);
  for (float& value : marked.at(6, 1).subspan(1)) value += 10;
  for (const Plan& plan : every_detector()) {
    SCOPED_TRACE(describe(plan));
    const FittedDetector fitted = fit_detector(plan, Parts(100), {});
    const ImageScore seen = fitted.detector->judge(marked, {});
    ASSERT_EQ(fitted.held_out.size(), 100);
    EXPECT_GT(seen.score, std::ranges::max(fitted.held_out, {}, &ImageScore::score).score);
    const auto peak = static_cast<std::size_t>(std::ranges::max_element(seen.map.values) - seen.map.values.begin());
    EXPECT_NEAR((static_cast<double>(peak % seen.map.width) + 0.5) / static_cast<double>(seen.map.width), 6.5 / kWidth,
                0.13);

    Writer out;
    fitted.detector->save(out);
    EXPECT_EQ(load_detector(plan, Reader(out.serialise()), 6)->judge(marked, {}).score, seen.score);
    EXPECT_THAT(refusal([&] { load_detector(plan, Reader(out.serialise()), 7); }), HasSubstr("invalid"));
    EXPECT_EQ(fit_detector(plan, Parts(100), {.threads = 1}).detector->judge(marked, {}).score, seen.score);
  }
}

TEST(ImageDetectors, ScoreHeldOutImagesLikeNewOnesHoweverFew) {
  for (const Method& method : image_methods()) {
    if (method.role != Role::detector) continue;
    for (const std::size_t images : {1, 2, 4, 5, 40}) {
      const FittedDetector fitted = fit_detector(plan_of(method.name), Parts(images), {});
      ASSERT_EQ(fitted.held_out.size(), (images > 1 ? images : 0) + (images <= kFewShots ? 8 : 0));
      double held_out = 0;
      double fresh = 0;
      for (std::size_t i = 0; i < fitted.held_out.size(); ++i) {
        held_out += fitted.held_out[i].score;
        fresh += fitted.detector->judge(part(500 + i), {}).score;
      }
      EXPECT_GT(held_out, 0.85 * fresh) << method.name << images;
      EXPECT_TRUE(images <= kFewShots || held_out < 1.3 * fresh) << method.name << images;
    }
  }
}

TEST(ImageDetectors, TakeBlankImagesAndOtherSizes) {
  class Blanks final : public GoodPatches {
    std::size_t images() const override { return 6; }
    PatchGrid patches(const View& view) const override { return {2 + view.image, 3, 4}; }
  };
  for (const Method& method : image_methods()) {
    if (method.role != Role::detector) continue;
    const FittedDetector fitted = fit_detector(plan_of(method.name), Blanks(), {});
    EXPECT_EQ(fitted.detector->judge({9, 2, 4}, {}).score, 0) << method.name;
    EXPECT_TRUE(std::isnormal(fitted.detector->judge(part(1, 4), {}).score)) << method.name;
  }
}

TEST(ImageDetectors, BanksGiveTheDistanceToTheNearestGoodPatch) {
  const PatchGrid query = part(500);
  std::vector<float> nearest(kWidth * kHeight, 1e30F);
  for (std::size_t image = 0; image < 10; ++image) {
    const PatchGrid good = part(image);
    for (std::size_t pair = 0; pair < nearest.size() * nearest.size(); ++pair) {
      float& distance = nearest[pair / nearest.size()];
      distance = std::min(distance, std::sqrt(squared_distance(query.patches.row(pair / nearest.size()),
                                                               good.patches.row(pair % nearest.size()))));
    }
  }
  const ImageScore core = fit_detector(plan_of("patchcore"), Parts(10), {}).detector->judge(query, {});
  EXPECT_THAT(core.map.values, ::testing::Pointwise(::testing::FloatNear(1e-5F), nearest));
  std::ranges::sort(nearest, std::greater{});
  EXPECT_NEAR(core.score, nearest[0], 1e-5);
  const Plan quarter = plan_of("patch_neighbours", {{{"highest_share", 0.25}}});
  EXPECT_NEAR(fit_detector(quarter, Parts(10), {}).detector->judge(query, {}).score,
              std::accumulate(nearest.begin(), nearest.begin() + 12, 0.0) / 12, 1e-5);
}

TEST(ImageDetectors, PadimGivesEachPlacesMahalanobisDistance) {
  constexpr std::size_t kImages = 30;
  const PatchGrid query = part(500, 2);
  const ImageScore seen =
      fit_detector(plan_of("padim", {{{"ridge", 1e-4}}}), Parts(kImages, 2), {}).detector->judge(query, {});
  for (std::size_t place = 0; place < kWidth * kHeight; ++place) {
    double x = 0, y = 0, xx = 0, xy = 0, yy = 0;
    for (std::size_t image = 0; image < kImages; ++image) {
      const double a = part(image, 2).patches(place, 0);
      const double b = part(image, 2).patches(place, 1);
      x += a / kImages, y += b / kImages, xx += a * a / kImages, xy += a * b / kImages, yy += b * b / kImages;
    }
    xx -= x * x, xy -= x * y, yy -= y * y;
    x -= query.patches(place, 0), y -= query.patches(place, 1);
    EXPECT_NEAR(seen.map.values[place], std::sqrt((yy * x * x - 2 * xy * x * y + xx * y * y) / (xx * yy - xy * xy)),
                5e-3);
  }
}

TEST(ImageDetectors, OnlyTheCompositionShowsSwappedPieces) {
  const auto excess = [](std::string_view detector) {
    const FittedDetector fitted = fit_detector(plan_of(detector), Parts(40), {});
    return fitted.detector->judge(part(500, 6, true), {}).score /
           std::ranges::max(fitted.held_out, {}, &ImageScore::score).score;
  };
  EXPECT_LT(excess("patch_neighbours"), 1);
  EXPECT_GT(excess("composition"), 4);  // the materials lie 2 apart, and good images under 0.5
}

TEST(ImageDetectors, CompositionGivesTheResidualOfARidgeRegressionOnTheGoodImages) {
  constexpr std::size_t kImages = 10;
  constexpr double kRidge = 0.3;
  const auto cells_of = [](std::uint64_t number) { return pooled(part(number), 2, 2).patches; };
  const std::size_t size = cells_of(0).values().size();
  Dense good(kImages, size);
  Dense query(size, 1);
  for (std::size_t j = 0; j < size; ++j) {
    double mean = 0;
    for (std::size_t i = 0; i < kImages; ++i) mean += cells_of(i).values()[j] / kImages;
    for (std::size_t i = 0; i < kImages; ++i) good(i, j) = cells_of(i).values()[j] - mean;
    query(j, 0) = cells_of(500).values()[j] - mean;
  }
  Dense products = product(good, good.transposed());
  const double squares = std::inner_product(good.values.begin(), good.values.end(), good.values.begin(), 0.0);
  for (std::size_t i = 0; i < kImages; ++i) products(i, i) += kRidge * squares / kImages;
  const Dense rebuilt = product(good.transposed(), product(inverse(products), product(good, query)));
  std::array<double, 4> residuals{};
  for (std::size_t j = 0; j < size; ++j) residuals.at(j / (size / 4)) += std::pow(query(j, 0) - rebuilt(j, 0), 2);

  const ImageDetectorPtr detector =
      fit_detector(plan_of("composition", {{{"cells", 2}, {"ridge", kRidge}}}), Parts(kImages), {}).detector;
  const ImageScore seen = detector->judge(part(500), {});
  for (std::size_t cell = 0; cell < 4; ++cell)
    EXPECT_NEAR(seen.map.values.at(cell), std::sqrt(residuals.at(cell)), 1e-5);
  EXPECT_LT(detector->taught(part(500), {})->judge(part(500), {}).score, 0.1 * seen.score);
}

TEST(ImageDetectors, TheCoarsePassOfAWideBankLeavesTheScoreExactAndNoPatchTooLow) {
  constexpr std::size_t kChannels = 300;
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    Random random(seed);
    PatchGrid query(20, 15, kChannels);
    for (float& value : query.patches.values()) value = 0.1F * static_cast<float>(random.normal());
    Picture exact(query.width, query.height);
    std::ranges::fill(exact.values, HUGE_VALF);
    for (std::size_t image = 0; image < 5; ++image) {
      const PatchGrid good = part(image, kChannels);
      for (std::size_t p = 0; p < exact.values.size(); ++p) {
        for (std::size_t g = 0; g < good.patches.rows(); ++g)
          exact.values[p] =
              std::min(exact.values[p], std::sqrt(squared_distance(query.patches.row(p), good.patches.row(g))));
      }
    }
    const double share = 0.3 * random.uniform();
    const ImageScore seen =
        fit_detector(plan_of("patch_neighbours", {{{"highest_share", share}}}), Parts(5, kChannels), {})
            .detector->judge(query, {});
    EXPECT_NEAR(seen.score, mean_of_highest(exact, share), 1e-4) << seed;
    for (std::size_t p = 0; p < exact.values.size(); ++p) ASSERT_GE(seen.map.values[p], exact.values[p] - 1e-6) << seed;
  }
}

TEST(ImagePlans, GetTheirFeaturesAndRefuseWhatDoesNotApply) {
  EXPECT_EQ(describe(plan_of("PatchCore")), "resnet50 > patchcore");
  EXPECT_EQ(describe(plan_of("lof")), "dinov2_small > scale_standard > lof");
  EXPECT_THAT(refusal([] { plan_of("cusum"); }), HasSubstr("does not work on images"));
  EXPECT_THAT(refusal([] { validated({.detector = {"padim"}}, Kind::table); }), HasSubstr("needs a folder of images"));
  EXPECT_THAT(refusal([] { validated({.prepare = {{"scale_robust"}}, .detector = {"padim"}}, Kind::image); }),
              HasSubstr("'prepare'"));
  EXPECT_THAT(refusal([] { fit_detector(plan_of("knn"), Parts(3), {}); }), HasSubstr("at least 10 good images"));
}

TEST(PatchSpool, ExtractsOnceAndKeepsFourDigits) {
  PatchSpool spool;
  int extractions = 0;
  for (const std::uint64_t number : {1, 2, 1, 2}) {
    const PatchGrid grid = spool.get({std::to_string(number), {}}, [&] { return ++extractions, part(number); });
    ASSERT_EQ(grid.width, kWidth);
    for (std::size_t i = 0; i < grid.patches.values().size(); ++i)
      EXPECT_NEAR(grid.patches.values()[i], part(number).patches.values()[i], 1e-4);
  }
  EXPECT_EQ(extractions, 2);
}

TEST(PixelMetrics, CountPixelsAndDefectsAlike) {
  // Ten good pixels of heat 0 to 9. One defect has three pixels above them all, and the other has one below two of
  // them.
  Picture heat(14, 1);
  heat.values = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 11, 12, 13, 7.5};
  PixelTally tally;
  EXPECT_FALSE(tally.metrics());
  tally.add(heat, {{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 2}, {}, {3, 1}});
  EXPECT_NEAR(tally.metrics()->auroc, (3 + 0.8) / 4, 1e-9);
  EXPECT_NEAR(tally.metrics()->aupro, (0.2 * 0.5 + 0.1 * 1) / 0.3, 1e-9);
}

}  // namespace
}  // namespace andon::testing
