#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "engine/case_extent.hpp"
#include "line/case_store.hpp"

namespace andon {
namespace {

/// A shift of at least the smallest that opens a case, with a band that is no wider.
CaseExtent any_shift() {
  const double level = *rc::gen::inRange(100, 10'000) / 100.0;
  const double peak = level * *rc::gen::inRange(100, 150) / 100.0;
  const bool is_above = *rc::gen::arbitrary<bool>();
  const auto reach = [&](double gap) { return is_above ? Reach{0, gap} : Reach{gap, 0}; };
  return {.symptom = Symptom::shifted,
          .size = level,
          .rows = *rc::gen::inRange<std::size_t>(1, 10'000),
          .sensors = {{"Flow", reach(level), reach(peak), {}, 0, 1, *rc::gen::inRange(0, 100) / 100.0}}};
}

RC_GTEST_PROP(CaseExtent, AnAnswerCoversItsOwnCaseAlsoOnceStored, ()) {
  const CaseExtent extent = any_shift();
  const line::CaseLife life = line::CaseLife::from(Json::parse(compact(line::CaseLife{.hold = extent}.json())));
  RC_ASSERT(life.hold->json() == extent.json());
  RC_ASSERT(growth_of(extent, *life.hold) == Growth::none);
}

RC_GTEST_PROP(CaseExtent, NoAnswerCoversWhatIsLargerLongerOrDifferent, ()) {
  const CaseExtent answered = any_shift();
  const auto growth_after = [&](const auto& change) {
    CaseExtent now = answered;
    change(now, now.sensors.front());
    return growth_of(now, answered);
  };
  using Sensor = CaseExtent::Sensor;
  RC_ASSERT(growth_after([](CaseExtent&, Sensor& own) {
              own.level = {1.3 * own.level.below, 1.3 * own.level.above};
            }) == Growth::larger);
  RC_ASSERT(growth_after([](CaseExtent&, Sensor& own) { own.peak = {2 * own.peak.below, 2 * own.peak.above}; }) ==
            Growth::larger);
  RC_ASSERT(growth_after([](CaseExtent&, Sensor& own) { std::swap(own.level.below, own.level.above); }) ==
            Growth::larger);
  RC_ASSERT(growth_after([](CaseExtent& now, Sensor&) { now.limit = CaseExtent::Limit::forecast; }) == Growth::larger);
  RC_ASSERT(growth_after([](CaseExtent&, Sensor& own) { own.at_rest.add(1); }) == Growth::larger);
  RC_ASSERT(growth_after([](CaseExtent&, Sensor& own) { own.signs = Excursion::kBeyondLimit; }) ==
            Growth::beyond_limit);
  RC_ASSERT(growth_after([](CaseExtent&, Sensor& own) { own.signs = Excursion::kStuck; }) == Growth::different);
  RC_ASSERT(growth_after([](CaseExtent& now, Sensor&) { ++now.rows; }) == Growth::longer);
  RC_ASSERT(growth_after([](CaseExtent&, Sensor& own) { own.name = "Pressure"; }) == Growth::different);
  RC_ASSERT(growth_after([](CaseExtent& now, Sensor&) { now.symptom = Symptom::runaway; }) == Growth::different);
}

}  // namespace
}  // namespace andon
