// Types, gaps, labels and times.
#include "data/reading.hpp"

namespace andon::testing {
namespace {

using Types = Reading;
using Gaps = Reading;
using Labels = Reading;
using Times = Reading;

std::string types_of(const Schema& schema) {
  std::string text;
  for (const ColumnSpec& column : schema.columns) text += fmt::format("{}:{} ", column.name, name_of(column.type));
  for (const UnusedColumn& column : schema.unused) text += fmt::format("({}) ", column.name);
  return text + "id=" + schema.id.value_or("");
}

TEST_F(Types, IdsCategoriesAndUnusedColumns) {
  const Table table = read(lines(",note,serial,part,recipe,on,stage,spare,x", 40, [](int i) {
    return fmt::format("{0},the part {0} looks fine,00{1},P{0},{2},{3},{4},,{5}", i, 900 - i * 3,
                       i % 3 == 0 ? "matt" : "gloss", i % 2 == 0 ? "TRUE" : "false", i % 3, wobble(i));
  }));
  EXPECT_EQ(types_of(table.schema),
            "recipe:category on:number stage:number x:number (column_1) (note) (part) (spare) id=serial");
  EXPECT_EQ(table.id(0), "00900");
  EXPECT_EQ(table.values[1][0], 1);
  EXPECT_TRUE(says(warned(), {"'column_1'", "'note'", "'spare'"}));
}

TEST_F(Types, LevelsMatchWhenFoldedAndMayBeNumbers) {
  const Table table = read("recipe,x\nMatt,1\nMATT ,2.5\n7,1\ngloss,3\n,2\n");
  EXPECT_EQ(table.schema.columns[0].levels, (std::vector<std::string>{"Matt", "7", "gloss"}));
  EXPECT_EQ(shown(table), "recipe,x|Matt,1|Matt,2.5|7,1|gloss,3|_,2");
  EXPECT_EQ(shown(read("line\n1\n2\n2A\n")), "line|1|2|2A");
}

TEST_F(Types, CountersAreNotSortedMeasurementsFlagsOrConstants) {
  const auto row = [](int i) {
    return fmt::format("{},{},{},5,{}", 1000 + 3 * i + i % 2, (i % 60) * 2.5, std::pow(1.1, i), i > 50 ? 1 : 0);
  };
  EXPECT_EQ(types_of(read(lines("parts,litres,width,constant,flag", 100, row)).schema),
            "parts:counter litres:counter width:number constant:number flag:number id=");
}

TEST_F(Gaps, StatusWordsHoweverManyAndHoweverLate) {
  const Dataset data = load(lines("a,b,c", 3000, [](int i) {
    const std::string late = fmt::format("{}", wobble(i));
    return fmt::format("{},{},{}", wobble(i), i < 2900 ? (i % 2 == 0 ? "Anlage aus" : "I/O Timeout") : late,
                       i < 2900 ? "" : late);
  }));
  EXPECT_EQ(types_of(data.table.schema), "a:number b:number c:number id=");
  EXPECT_EQ(data.table.values[1].back(), wobble(2999));
  EXPECT_EQ(data.table.values[2].back(), wobble(2999));
  EXPECT_EQ(data.source.gap_markers[1].at("Anlage aus"), 1450);
  EXPECT_TRUE(says(warned(), {"'b'", "2,900 cells", "'I/O Timeout'"}));
}

TEST_F(Gaps, SentinelsOnlyFarFromTheReadings) {
  const Table table = read("a,b,c,d\n-9999,-99,32767,inf\n20.5,-120,30000,1\n21,-80,1000,-3.4028235e38\n");
  EXPECT_EQ(shown(table), "a,b,c,d|_,-99,32767,_|20.5,-120,30000,1|21,-80,1000,_");
  EXPECT_EQ(table.schema.columns[0].sentinels, std::vector{-9999.0});
  EXPECT_EQ(shown(stream("a,b,c,d\n32767,-99,32767,500\n", table.schema)), "a,b,c,d|_,-99,32767,500");
  EXPECT_TRUE(says(warned(), {"'a'", "32767"}));
}

TEST_F(Gaps, ASentinelThatTheReadingsApproachIsReal) {
  const Schema schema = read(fmt::format("time,a\n{},10.5\n{},14\n", at(0), at(1))).schema;
  const auto last = [&](const char* before, const char* cell) {
    return stream(fmt::format("time,a\n{},{}\n{},{}\n", at(0), before, at(1), cell), schema).values[0][1];
  };
  EXPECT_EQ(last("-95", "-99"), -99);
  for (const char* sentinel : {"-99", "3276.7", "-327.68", "6553.5"})
    EXPECT_TRUE(std::isnan(last("12", sentinel))) << sentinel;
  EXPECT_EQ(last("12", "> 20.5"), 20.5);
  EXPECT_TRUE(is_same_value(last("12", "OVER RANGE"), kOverRange));
  EXPECT_TRUE(is_same_value(last("12", "Under Range"), kUnderRange));
}

TEST_F(Gaps, ManyColumnsGiveFewWarnings) {
  std::string text;
  for (const std::string cell : {"", "1.5", "Bad", "2.5"}) {
    for (int i = 0; i < 300; ++i) text += (cell.empty() ? fmt::format("s{}", i) : cell) + (i < 299 ? "," : "\n");
  }
  EXPECT_EQ(read(text).values.size(), 300);
  EXPECT_EQ(warnings.size(), 5);
}

TEST_F(Labels, UsualSpellings) {
  const auto labels = [&](const std::string& healthy, const std::string& faulty) {
    return read(fmt::format("x,y\n1.5,{}\n2,{}\n1,\n", healthy, faulty), {.label = "Y"}).labels;
  };
  for (const auto& [healthy, faulty] : {std::pair("0", "1"),
                                        {"0.0", "1.0"},
                                        {"False", "TRUE"},
                                        {"no", "yes"},
                                        {"OK", "n.i.O."},
                                        {"Normal", "A ttack"},
                                        {"pass", "fail"},
                                        {"0", "17"}}) {
    EXPECT_EQ(labels(healthy, faulty), (std::vector<std::int8_t>{0, 1, kUnlabelled})) << faulty;
  }
  EXPECT_TRUE(says(refusal([&] { labels("red", "green"); }), {"'y'", "'red'", "'green'"}));
  EXPECT_TRUE(says(refusal([&] { labels("1", "-1"); }), {"'-1'"}));
  EXPECT_TRUE(says(refusal([&] { labels("1", "2"); }), {"no 0"}));
  EXPECT_TRUE(says(refused("x,ok\n1.5,true\n", {.label = "ok"}), {"healthy or faulty"}));
}

TEST_F(Times, Spellings) {
  for (const char* text :
       {"2024-03-13T18:05:09.25Z", "2024-03-13 20:05:09.250+0200", "2024/03/13 18:05:09,25", "13.03.2024 18:05:09.25",
        "3/13/24 6:05:09.25 PM", "Wed, 13 Mar 2024 18:05:09.25 GMT", "13MAR2024:18:05:09.25", "20240313T180509.25",
        "1710353109.25", "1710353109250", "1710353109250000", "1710353109250000000"}) {
    const Table table = read(fmt::format("time\tx\n{}\t1.5\n", text));
    EXPECT_EQ(shown(table), "time,x|2024-03-13 18:05:09.250,1.5") << text;
  }
}

TEST_F(Times, DateAndClockInTwoColumns) {
  EXPECT_EQ(read("x,Time,Date\n1.5,6:00 AM,3/13/2024\n").times, std::vector{kMarch13});
  EXPECT_EQ(read("date,time,x\n20240313,60000,1.5\n").times, std::vector{kMarch13});
}

TEST_F(Times, ClocksWithoutDates) {
  const Table day = read("Time,x\n23:59:30,1.5\n00:00:30,1\n");
  EXPECT_EQ(day.times, (std::vector{86370.0, 86430.0}));
  EXPECT_EQ(shown(day), "Time,x|23:59:30,1.5|00:00:30,1");
  EXPECT_EQ(read("Time [s],x\n0.5,1.5\n1,1\n").schema.time->clock, Clock::elapsed);
  EXPECT_FALSE(read("cycle_time,x\n0.5,1.5\n1,1\n").schema.time);
  EXPECT_FALSE(read(lines("time,x", 30, [](int i) { return fmt::format("{},1", wobble(i)); })).schema.time);
}

TEST_F(Times, DayOrMonthFirstIsSettledByTheWholeColumn) {
  const auto first = [&](const std::string& rows) {
    return format_time(read("time,x\n" + rows).times[0], Clock::calendar);
  };
  EXPECT_EQ(first("01/02/2024 23:00,1\n01/13/2024 01:00,1\n"), "2024-01-02 23:00:00");
  EXPECT_EQ(first("01/02/2024 23:00,1\n02/02/2024 00:00,1\n"), "2024-02-01 23:00:00");
  EXPECT_EQ(first("01/02/2024 23:00,1\n01/03/2024 00:00,1\n"), "2024-01-02 23:00:00");
  EXPECT_EQ(first("24-03-13 23:00,1\n24-03-14 00:00,1\n"), "2024-03-13 23:00:00");
  EXPECT_EQ(first("01.02.2024 23:00,1\n"), "2024-02-01 23:00:00");
  EXPECT_EQ(warned(), "");
  EXPECT_EQ(first("24.03.13 23:00,1\n24.03.14 00:00,1\n"), "2024-03-13 23:00:00");
  for (const std::string rows : {"01/02/2024 23:00,1\n", "1/2/2024 6:00 PM,1\n", "24.03.13 23:00,1\n",
                                 "01/01/2024 00:00,1\n02/01/2024 00:00,1\n"})
    EXPECT_TRUE(says(refused("time,x\n" + rows), {"'time'", "--date-order"})) << rows;
  EXPECT_EQ(shown(read("time,x\n01/02/2024 23:00,1\n", {.date_order = "mdy"})), "time,x|2024-01-02 23:00:00,1");

  const Schema american = read("time,x\n12/31/2023 10:00,1\n").schema;
  EXPECT_EQ(shown(stream("time,x\n01/02/2024 10:00,1\n", american)), "time,x|2024-01-02 10:00:00,1");
  EXPECT_EQ(warned(), "");
}

TEST_F(Times, ARepeatedHourKeepsEveryRowInFileOrder) {
  const Table table = read(lines("time,x", 18, [](int i) { return at(600.0 * (i < 12 ? i : i - 6)) + ",1.5"; }));
  EXPECT_TRUE(std::ranges::is_sorted(table.row_numbers));
  EXPECT_EQ(table.rows(), 18);
  EXPECT_TRUE(says(warned(), {"repeats an hour", "07:00:00"}));
}

TEST_F(Times, APeriodGivesItsStart) {
  for (const char* text : {"13.03.2024 06:00 - 13.03.2024 06:15", "2024-03-13 06:00-06:15",
                           "2024-03-13T06:00:00Z/2024-03-13T07:00:00Z", "2024-03-13 06:00 to 07:00"})
    EXPECT_EQ(read(fmt::format("when\tx\n{}\t1.5\n", text)).times, std::vector{kMarch13}) << text;
  const Table hours =
      read(lines("when,x", 9, [](int i) { return fmt::format("2024-03-13 {:02}:00-{:02}:00,1.5", 6 + i, 7 + i); }));
  EXPECT_EQ(hours.times.back(), kMarch13 + 8 * 3600);
}

TEST_F(Times, AMidnightWithTheDateOfTheDayBeforeEndsThatDay) {
  const Table table = read("time,x\n2024-03-12 23:00,1.5\n2024-03-12 00:00,2\n2024-03-13 01:00,1\n");
  EXPECT_EQ(table.times, (std::vector{kMarch13 - 7 * 3600, kMarch13 - 6 * 3600, kMarch13 - 5 * 3600}));
  EXPECT_EQ(table.values[0][1], 2);
  EXPECT_EQ(read("time,x\n2024-03-13 23:00,1.5\n2024-03-13 00:00,2\n2024-03-13 01:00,1\n").times[0],
            kMarch13 - 6 * 3600);
}

TEST_F(Times, OtherDisorderIsSorted) {
  const Table reversed = read(fmt::format("time,x\n{},3\n{},2\n{},1.5\n", at(9), at(0), at(0)));
  EXPECT_EQ(reversed.row_numbers, (std::vector<std::uint64_t>{3, 2, 1}));
  EXPECT_TRUE(says(warned(), {"newest first"}));
  const Table shuffled = read(fmt::format("time,x\n{},2\n{},3\n{},1.5\n", at(5), at(9), at(0)));
  EXPECT_EQ(shuffled.values[0], (std::vector{1.5, 2.0, 3.0}));
  EXPECT_EQ(shuffled.row_numbers, (std::vector<std::uint64_t>{3, 1, 2}));
}

TEST_F(Times, AnUnreadableTimeKeepsItsRow) {
  const Table table = read(fmt::format("time,x,y\n,1.5,1\n{},2,1\nsoon,3,1\n{},1,1\n", at(0), at(60)));
  EXPECT_EQ(table.times, (std::vector{kMarch13, kMarch13, kMarch13, kMarch13 + 60}));
  EXPECT_TRUE(says(warned(), {"2 rows", "line 2"}));
}

TEST(TimeBounds, FollowTheSchema) {
  const Schema calendar{.time = TimeSpec{.date_order = DateOrder::month_first}};
  EXPECT_EQ(parse_time_bound("2024-03-13 06:00", calendar, true), kMarch13);
  EXPECT_EQ(parse_time_bound("2024-03-13", calendar, false), kMarch13 - 6 * 3600);
  EXPECT_NEAR(*parse_time_bound("2024-03-13", calendar, true), kMarch13 + 18 * 3600, 1e-3);
  EXPECT_LT(*parse_time_bound("2024-03-13", calendar, true), kMarch13 + 18 * 3600);
  EXPECT_EQ(parse_time_bound("03/12/2024 06:00", calendar, false), kMarch13 - 86400);
  EXPECT_FALSE(parse_time_bound("03/12/2024", {.time = TimeSpec{}}, false));
  EXPECT_FALSE(parse_time_bound("soon", calendar, false));
  EXPECT_EQ(parse_time_bound("12.5", {.time = TimeSpec{.clock = Clock::elapsed}}, true), 12.5);
}

}  // namespace
}  // namespace andon::testing
