#include <rapidcheck.h>

#include <regex>

#include "api/fleet/assets.hpp"
#include "api/fleet/fleet.hpp"
#include "support/plant.hpp"
#include "support/support.hpp"

namespace andon::testing {
namespace {

using fleet::Status;

TEST(FolderName, IsPlainAndDiffersForDifferentNames) {
  const std::regex plain("([A-Za-z0-9][A-Za-z0-9_-]{0,63})?(~[0-9a-f]{12})?");
  EXPECT_TRUE(rc::check([&](const std::string& one, const std::string& other) {
    const std::string name = fleet::folder_name(one);
    RC_ASSERT(!name.empty() && std::regex_match(name, plain));
    RC_ASSERT((name == fleet::folder_name(other)) == (one == other));
    RC_ASSERT(name == one || fleet::folder_name(name) != name);
  }));
  EXPECT_EQ(fleet::folder_name("Pump_7-b"), "Pump_7-b");
  EXPECT_THAT(fleet::folder_name("../../etc/passwd"), ::testing::StartsWith("etc-passwd~"));
  EXPECT_THAT(fleet::folder_name("COM1"), ::testing::StartsWith("COM1~"));
}

TEST(Ranking, GoesByStatusThenAlarmsThenPeak) {
  fleet::Result given;
  for (const auto& [name, status, alarms, peak] : {std::tuple{"f", Status::clear, 90, 9},
                                                   {"c", Status::found, 10, 3},
                                                   {"e", Status::check, 0, 1},
                                                   {"b", Status::found, 10, 8},
                                                   {"d", Status::broken, 0, 0},
                                                   {"a", Status::found, 20, 3},
                                                   {"_", Status::ongoing, 1, 3}}) {
    given.assets.push_back({.asset = name,
                            .status = status,
                            .rows = 100,
                            .alarms = static_cast<std::size_t>(alarms),
                            .peak_score = 1.0 * peak});
  }
  std::string order;
  for (const fleet::AssetSummary& own : fleet::parse_fleet(fleet_json(given)).assets) order += own.asset;
  EXPECT_EQ(order, "_abcdef");
}

TEST(Ranking, AFindingMustBeTooStrongForChanceInTheWholeFleet) {
  const auto statuses = [](const std::vector<double>& margins, std::size_t fleet_size, bool all_checked = true) {
    std::vector<fleet::AssetSummary> assets(margins.size(), {.status = Status::found, .all_checked = all_checked});
    for (std::size_t i = 0; i < margins.size(); ++i) assets[i].margin = margins[i];
    fleet::allow_for_chance(assets, fleet_size);
    std::vector<Status> all(assets.size());
    std::ranges::transform(assets, all.begin(), &fleet::AssetSummary::status);
    return all;
  };
  EXPECT_THAT(statuses({0.1}, 1), ElementsAre(Status::found));
  EXPECT_THAT(statuses({0.1}, 3), ElementsAre(Status::check));
  EXPECT_THAT(statuses({1, 9}, 100), ElementsAre(Status::chance, Status::found));
  EXPECT_THAT(statuses({1}, 100, false), ElementsAre(Status::check));
  EXPECT_THAT(statuses(std::vector(20, 1.0), 100), ::testing::Each(Status::found));
  EXPECT_THAT(statuses(std::vector(20, 0.1), 100), ::testing::Each(Status::check));
}

TEST(Tally, AFaultIsOngoingOnlyIfItReachesTheEnd) {
  const auto standing_with_fault_until = [](std::size_t end) {
    const Table rows = noise(400, 2, 0);
    Scores scores{std::vector<float>(400, 1), std::vector<std::uint8_t>(400), std::vector<std::uint32_t>(400)};
    std::fill_n(scores.alarm.begin() + 200, end - 200, 1);
    fleet::Tally tally;
    write_scores(rows, scores, Kind::series, tally);
    const Event last{.end = {end - 1, end}, .ending = end == 400 ? EventEnding::open : EventEnding::recovered};
    return tally.summary(
        {.verdict = {.rows = 400, .alarms = end - 200, .found = true, .last_strong_event = last, .leading = {{1, 1}}}},
        rows.schema);
  };
  EXPECT_EQ(standing_with_fault_until(400).status, Status::ongoing);
  const fleet::AssetSummary past = standing_with_fault_until(215);
  EXPECT_EQ(past.status, Status::found);
  EXPECT_EQ(past.cause, "c1");
  EXPECT_THAT(std::span(past.course).subspan(19, 4), ElementsAre(0, 100, 50, 0));
}

TEST(FleetPage, KeepsNamesAsTextAndListsAThousand) {
  fleet::Result result{.data = "<b>.csv", .fitted = true};
  result.assets.assign(1200, {.asset = "\"><script>", .status = Status::found, .summary = "\"><img>", .cause = "<i>"});
  const std::string page = fleet_page(result);
  EXPECT_THAT(page,
              AllOf(Not(HasSubstr("<script>")), Not(HasSubstr("<img>")), HasSubstr("1,000"), HasSubstr("fleet.csv")));
  EXPECT_LT(page.size(), 5'000'000U);
}

}  // namespace
}  // namespace andon::testing
