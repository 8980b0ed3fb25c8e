#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "line/event_signature.hpp"
#include "line/line_model.hpp"
#include "line/steps.hpp"
#include "line/subscription.hpp"
#include "support/support.hpp"

namespace andon::testing {
namespace {

using line::PromotionTest;

TEST(Gate, PromotesOnlyWhatLosesNoFaultAndAlarmsNoMore) {
  const auto promotes = [](const PromotionTest& old, const PromotionTest& young) {
    return decided({}, old, young).promoted;
  };
  const PromotionTest old{{{"leak", true}, {"wear", false}}, 1000, 10};
  EXPECT_TRUE(promotes(old, old));
  EXPECT_FALSE(promotes(old, {old.faults, 1000, 11}));
  EXPECT_FALSE(promotes(old, {{{"leak", false}, {"wear", true}}, 1000, 0}));
  EXPECT_FALSE(promotes(old, {{}, 0, 0}));
  EXPECT_TRUE(promotes(old, {{{"leak", true}, {"wear", true}}, 1000, 11}));  // it wins a confirmed fault back
}

RC_GTEST_PROP(EventSignature, HasALookThatCoversEachAlarm, ()) {
  std::vector<line::EventSignature::Look> alarms(*rc::gen::inRange<std::size_t>(1, 17));
  line::EventSignature signature;
  for (auto& [pattern, score, lasted] : alarms) {
    for (int j = 0; j < 6; ++j) pattern.push_back(static_cast<float>(*rc::gen::inRange(j == 0 ? 1 : 0, 50)));
    pattern = normalised(pattern);
    score = static_cast<float>(*rc::gen::inRange(2, 100));
    lasted = *rc::gen::inRange<std::size_t>(1, 50);
    signature.add(pattern, score, lasted);
    signature = line::EventSignature(signature.serialised());
  }
  LearntFeedback lessons;
  for (const auto& [pattern, peak, lasted] : signature.looks())
    lessons.dismissals.push_back({"", pattern, peak, lasted});
  for (const auto& [pattern, score, lasted] : alarms) {
    RC_ASSERT(lessons.damping_of(pattern, lasted) >= score);
    RC_ASSERT(lessons.damping_of(pattern, 50) == 1);
  }
}

TEST(Events, ArePrunedOnlyIfChanceExplainsThemAndNoOneAnswered) {
  const TempFolder folder;
  const line::StateStore state_store(folder.path());
  for (const std::string id : {"notable", "open", "answered", "old", "of the fan", "kept", "newest"}) {
    const line::StoredEvent event{.body = {{"id", id},
                                           {"asset", id == "of the fan" ? "fan" : "pump"},
                                           {"state", id == "open" ? "open" : "closed"},
                                           {"kind", "anomaly"},
                                           {"beyond_chance", id == "notable"},
                                           {"name", nullptr}},
                                  .answer = "false_alarm"};
    put_event(state_store, event);
    if (id == "answered") set_answer(state_store, {}, event);
    prune_events(state_store, "pump", 2);
  }
  std::vector<std::string> ids;
  for (const line::StoredEvent& event : find_events(state_store, {})) ids.push_back(event.id());
  EXPECT_THAT(ids, ElementsAre("newest", "kept", "of the fan", "answered", "open", "notable"));
}

TEST(Redelivery, IsKnownAfterARestartThoughPacketIdsWrapAndValuesRepeat) {
  const TempFolder folder;
  const line::StateStore state_store(folder.path());
  const auto count_new = [&](bool resumed, int first, int end) {
    line::RedeliveryFilter filter(state_store, "pump");
    filter.connected(resumed);
    int count = 0;
    for (int n = first; n < end; ++n) {
      count += filter.is_redelivered({"valve", "1", false, n % 65535 + 1}) ? 0 : 1;
      if (n % 1000 == 999) filter.store();
    }
    return count;
  };
  EXPECT_EQ(count_new(false, 0, 66'000), 66'000);
  EXPECT_EQ(count_new(true, 63'000, 67'000), 1000);
  EXPECT_EQ(count_new(false, 66'000, 67'000), 1000);
}

TEST(History, KeepsTheLatestRowsInAnotherModelsTerms) {
  const TempFolder folder;
  const line::StateStore state_store(folder.path());
  const Schema written{
      .columns = {{.name = "flow"}, {.name = "mode", .type = ColumnType::category, .levels = {"a", "b"}}}};
  line::HistoryWriter writer(written);
  for (std::size_t row = 0; row < 60'000; ++row) {
    writer.add({.number = row + 1, .values = {static_cast<double>(row), static_cast<double>(row % 2)}}, row);
    if (row % 1500 == 1499) writer.store(state_store, "pump");
  }
  const Schema read{.columns = {{.name = "Mode", .type = ColumnType::category, .levels = {"B"}}, {.name = "flow"}}};
  const line::KeptRows rows = load_history(state_store, "pump", read);
  EXPECT_EQ(rows.positions.front(), 0);
  EXPECT_EQ(rows.table.rows(), 60'000);
  EXPECT_EQ(rows.table.values[1].back(), 59'999);
  EXPECT_EQ(rows.table.values[0].back(), 0);
  EXPECT_THAT(rows.table.schema.columns[0].levels, ElementsAre("B", "a"));
}

TEST(History, KeepsWholeDaysOfEverySeasonAndARareModeInBoundedSize) {
  constexpr std::size_t kDay = 1440;
  const TempFolder folder;
  const line::StateStore state_store(folder.path());
  const Schema schema{.columns = {{.name = "flow"}}, .time = TimeSpec{.name = "time"}};
  line::HistoryWriter writer(schema);
  for (std::size_t row = 0; row < 365 * kDay; ++row) {
    const bool is_cleaning = row / kDay % 100 == 37 && row % kDay < 600;
    writer.add({.number = row + 1, .time = 60.0 * row, .values = {is_cleaning ? 50 : std::sin(row / 10.0)}}, row);
    if (row % 2000 == 1999 || row + 1 == 365 * kDay) writer.store(state_store, "pump");
  }
  const line::KeptRows rows = load_history(state_store, "pump", schema);
  EXPECT_LE(rows.table.rows(), 115'000);
  EXPECT_TRUE(std::ranges::is_sorted(rows.positions));
  EXPECT_EQ(rows.positions[rows.positions.size() - 50'000], 365 * kDay - 50'000);
  std::vector<std::size_t> whole_days(12);
  for (std::size_t day = 0; day < 360; ++day) {
    const auto [begin, end] = rows.span_of(day * kDay, (day + 1) * kDay - 1);
    whole_days[day / 30] += end - begin == kDay ? 1 : 0;
  }
  EXPECT_GT(std::ranges::min(whole_days), 0);
  EXPECT_GE(std::ranges::count(rows.table.values[0], 50), 300);
}

}  // namespace
}  // namespace andon::testing
