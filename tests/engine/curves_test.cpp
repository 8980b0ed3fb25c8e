#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <numeric>

#include "engine/curve_trainer.hpp"
#include "engine/item_findings.hpp"
#include "methods/catalogue.hpp"
#include "numeric/random.hpp"
#include "tasks/cycles/alignment.hpp"

namespace andon {
namespace {

constexpr std::size_t kCurveSamples = 2560;  // a tenth of a second at 25.6 kHz

/// Two channels of noise, in two phases.
Curves noise_curves(Random& random) {
  Curves curves{Matrix(2, kCurveSamples), {0, 200, kCurveSamples}, {200, 2360}};
  for (float& value : curves.values.values()) value = static_cast<float>(random.normal());
  return curves;
}

TEST(CurveFeatures, EachIsCalibratedBlamesTheChannelThatChangedAndIsSavedWhole) {
  const Context ctx;
  Random random(1, 0);
  std::vector<Curves> healthy(200);
  std::ranges::generate(healthy, [&] { return noise_curves(random); });
  for (const Method& method : every_method()) {
    if (method.curve_features == nullptr) continue;
    SCOPED_TRACE(method.name);
    CurveTrainer trainer(healthy, {2, 2, {1e-3F, 1e-3F, 0.5F}}, 5, true);
    trainer.add(
        validated({.features = {std::string(method.name)}, .detector = {std::string(method.curve_features->partner)}},
                  method.curve_kind),
        ctx);
    const CurveDetector detector = std::move(trainer).finish().detector;
    Writer out;
    detector.save(out);
    const CurveDetector loaded = CurveDetector::load(Reader(out.serialise()), method.curve_kind);

    int over_one = 0;
    for (int i = 0; i < 200; ++i)
      over_one += detector.score(detector.measure(noise_curves(random)), ctx).score > 1 ? 1 : 0;
    EXPECT_THAT(over_one, ::testing::AllOf(::testing::Ge(5), ::testing::Le(40)));

    Curves faulty = noise_curves(random);
    faulty.values(1, 250) += 600;
    const CurveScore found = detector.score(detector.measure(faulty), ctx);
    EXPECT_EQ(detector.measure(faulty).size(), detector.members[0].features.size());
    EXPECT_GT(found.score, 3);
    EXPECT_EQ(found.cause.feature.channel, 1U);
    EXPECT_EQ(loaded.score(loaded.measure(faulty), ctx).score, found.score);
  }
}

TEST(CurveFeatures, ThoseOfACycleAreAsDefined) {
  Curves curves{Matrix(1, 5), {0, 3, 5, 5}, {3, 2, 0}};
  std::ranges::copy(std::array{0.0F, 3.0F, 6.0F, 2.0F, 1.0F}, curves.values.values().begin());
  const auto measured = [&](std::string_view name, const Params& params) {
    std::vector<float> values;
    method_named(name).curve_features->measure(curves, params, values);
    return values;
  };
  EXPECT_THAT(measured("segment_means", {{{"segments", 6}}}), ::testing::ElementsAre(1, 5, 2, 1, 1, 1, 3, 2, 0));
  EXPECT_THAT(measured("phase_extremes", {}), ::testing::ElementsAre(6, 0, 3, 6, 2, 1, 1.5, -1, 1, 1, 1, 0, 3, 2, 0));
}

RC_GTEST_PROP(CurveFeatures, PartMeansAreThoseOfTheCurveWithEachSampleRepeated, ()) {
  const auto curve =
      *rc::gen::nonEmpty(rc::gen::container<std::vector<float>>(rc::gen::cast<float>(rc::gen::inRange(-99, 99))));
  const auto count = *rc::gen::inRange<std::size_t>(1, 30);
  const std::vector<float> means = part_means(curve, count);
  for (std::size_t part = 0; part < count; ++part) {
    double sum = 0;
    for (std::size_t k = 0; k < curve.size(); ++k) sum += curve[(part * curve.size() + k) / count];
    RC_ASSERT(std::abs(means[part] - sum / static_cast<double>(curve.size())) < 1e-3);
  }
}

RC_GTEST_PROP(Warping, AnEdgeIsMatchedWhereverItLies, ()) {
  constexpr std::size_t kLength = 60;
  const auto edge_at = [](std::size_t place) {
    Matrix curve(1, kLength);
    std::ranges::fill(curve.values().subspan(place), 1);
    return curve;
  };
  const auto usual = *rc::gen::inRange<std::size_t>(1, kLength);
  const auto own = *rc::gen::inRange<std::size_t>(1, kLength);
  const std::vector<std::size_t> path = warp_path(edge_at(usual), edge_at(own));
  RC_ASSERT(std::ranges::is_sorted(path));
  RC_ASSERT(path[usual] == own);
}

RC_GTEST_PROP(ItemFindings, ACaseOpensAtTheSameItemHoweverOftenTheyAreConcludedAndSaved,
              (const std::vector<bool>& alarms)) {
  ItemFindings whole(Kind::cycle, 0.01, 100);
  ItemFindings singly(Kind::cycle, 0.01, 100);
  Output output;
  for (std::size_t i = 0; i < alarms.size(); ++i) {
    JudgedItem item{i + 1, std::to_string(i), alarms[i] ? 2.5F : 0.5F};
    whole.add(item, output);
    singly.add(item, output);
    RC_ASSERT(singly.verdict().open_faults == whole.verdict().open_faults);
    if (whole.verdict().open_faults > 0) RC_ASSERT(singly.cases().back().opened.row == whole.cases().back().opened.row);
    singly.restart();
    Writer out;
    singly.save(out);
    singly = ItemFindings(Kind::cycle, 0.01, 100);
    singly.load(Reader(out.serialise()));
  }
  RC_ASSERT(whole.cases().empty() == std::ranges::search_n(alarms, 3, true).empty());
}

}  // namespace
}  // namespace andon
