// Long exports, and reading against a model's schema.
#include "data/pivot.hpp"
#include "data/reading.hpp"

namespace andon::testing {
namespace {

using LongExports = Reading;
using Streams = Reading;

/// Three tags, once a minute and `lag` seconds after each other.
std::string polled(const std::string& header, int instants, int lag, bool by_tag = false) {
  return lines(header, 3 * instants, [=](int i) {
    const int tag = by_tag ? i / instants : i % 3;
    const int instant = by_tag ? i % instants : i / 3;
    return fmt::format("{},{},{}", "abc"[tag], at(60.0 * instant + lag * tag), wobble(instant) + 100 * tag);
  });
}

std::string wide(int instants) {
  return lines("time,a,b,c", instants, [](int i) {
    return fmt::format("{},{},{},{}", at(60.0 * i), wobble(i), wobble(i) + 100, wobble(i) + 200);
  });
}

TEST_F(LongExports, GiveOneRowPerInstant) {
  const std::string expected = shown(read(wide(30)));
  for (const bool by_tag : {false, true}) {
    for (const int lag : {0, 3, 20}) EXPECT_EQ(shown(read(polled("tag,time,value", 30, lag, by_tag))), expected) << lag;
    for (const int lag : {0, 3}) EXPECT_EQ(shown(read(polled("was,time,zahl", 30, lag, by_tag))), expected) << lag;
  }
}

TEST_F(LongExports, ASlowTagJoinsTheNearbyRow) {
  const Table table =
      read(polled("tag,time,value", 30, 0, true) + fmt::format("mode,{},1\nmode,{},2\n", at(31), at(652)));
  EXPECT_EQ(table.times, read(wide(30)).times);
  EXPECT_EQ(std::ranges::count_if(table.values.at(3), [](double x) { return !std::isnan(x); }), 2);
}

TEST_F(LongExports, SharedStampsStayApartHoweverClose) {
  std::string text = polled("tag,time,value", 30, 0);
  text += fmt::format("a,{0},1\nb,{0},2\nc,{1},3\na,{1},4\n", at(1800), at(1801));
  EXPECT_EQ(shown(read(text).slice(30, 32)), fmt::format("time,a,b,c|{},1,2,_|{},4,_,3", at(1800), at(1801)));
}

TEST_F(LongExports, ARepeatedHourSurvivesSortingByTag) {
  const Table table = read(lines("tag,time,value", 36, [](int i) {
    const int step = i % 18;
    return fmt::format("{},{},{}", i < 18 ? "a" : "b", at(600.0 * (step < 12 ? step : step - 6)), step + 0.5);
  }));
  ASSERT_EQ(table.rows(), 18);
  EXPECT_TRUE(std::ranges::is_sorted(table.values[0]));
  EXPECT_EQ(table.values[0], table.values[1]);
}

TEST_F(LongExports, QualityUnitsAndSeveralValueColumns) {
  EXPECT_EQ(shown(read("tagid,intvalue,floatvalue,stringvalue,datevalue,dataintegrity,t_stamp\n"
                       "1,NULL,1.5,NULL,NULL,192,1710309600000\n2,7,NULL,NULL,NULL,192,1710309600000\n"
                       "3,NULL,NULL,run,NULL,192,1710309600000\n1,NULL,0,NULL,NULL,0,1710309660000\n"
                       "2,9,NULL,NULL,NULL,192,1710309660000\n3,NULL,NULL,stop,NULL,192,1710309660000\n")),
            fmt::format("t_stamp,tagid 1,tagid 2,tagid 3|{},1.5,7,run|{},_,9,stop", at(0), at(60)));
  EXPECT_TRUE(says(warned(), {"tagid 1", "bad quality (0)"}));

  const Table panel = read(
      "VarName;TimeString;VarValue;Validity;Time_ms;Unit\n"
      "a;13.03.2024 06:00:00;1,5;1;45364250000,0;bar\nb;13.03.2024 06:00:00;2;1;45364250000,0;V\n"
      "$RT_OFF$;13.03.2024 06:00:20;0;2;45364250231,5;\n"
      "a;13.03.2024 06:01:00;2,5;1;45364250694,4;bar\nb;13.03.2024 06:01:00;0;0;45364250694,4;V\n");
  EXPECT_EQ(shown(panel), fmt::format("TimeString,a,b|{},1.5,2|{},2.5,_", at(0), at(60)));
  EXPECT_EQ(panel.schema.columns[0].unit, "bar");
}

TEST_F(LongExports, MachinesWithTheSameTagsStayApart) {
  const Table table = read(lines("time,site,sensor,value", 8, [](int i) {
    const int minute = i / 4;
    return fmt::format("{},{},{},{}", at(60 * minute), "NS"[i % 2], "ab"[i / 2 % 2], i + 0.5);
  }));
  EXPECT_EQ(shown(table.slice(0, 1)), fmt::format("time,N.a,S.a,N.b,S.b|{},0.5,1.5,2.5,3.5", at(0)));
}

TEST_F(LongExports, AWideTableWithOneNumberStaysWide) {
  for (const std::string pattern : {"aabacbbcacbba", "abc", "aaaaaaaaaabbbbbbbbbb"}) {
    const Table table = read(lines("time,recipe,value", 60, [&](int i) {
      return fmt::format("{},{},{}", at(60.0 * i), pattern[static_cast<std::size_t>(i) % pattern.size()], wobble(i));
    }));
    EXPECT_EQ(table.schema.columns[0].name, "recipe") << pattern;
  }
  const auto flag = [](int i) { return fmt::format("{},{},{}", at(60.0 * i), i % 2, wobble(i)); };
  EXPECT_EQ(read(lines("time,signal,value", 60, flag)).rows(), 60);
}

TEST_F(LongExports, LabelsAndIgnoredNamesMayBeColumnsOrTags) {
  const std::string text =
      fmt::format("tag,time,value,y\na,{0},1.5,0\nb,{0},0,0\na,{1},2,0\nb,{1},1,1\n", at(0), at(60));
  EXPECT_EQ(read(text, {.label = "y"}).labels, (std::vector<std::int8_t>{0, 1}));
  const Table table = read(text, {.label = "b", .ignore = {"y"}});
  EXPECT_EQ(table.labels, (std::vector<std::int8_t>{0, 1}));
  EXPECT_EQ(shown(stream(text, table.schema)), fmt::format("time,a|{},1.5|{},2", at(0), at(60)));
  EXPECT_EQ(warned(), "");
}

TEST_F(LongExports, AMeasuringReportGivesOneRowPerPartWhateverItsHeadings) {
  for (const bool by_feature : {false, true}) {
    const Table table = read(lines("pièce;cote;visé;relevé;écart;verdict", 24, [=](int i) {
      const int part = by_feature ? i % 12 : i / 2;
      const int nominal = (by_feature ? i / 12 : i % 2) == 0 ? 500 : 900;
      return fmt::format("P{};{};{};{};{};{}", part, nominal == 500 ? "bore" : "length", nominal,
                         nominal + wobble(part), wobble(part), part == 3 ? "FAIL" : "OK");
    }));
    ASSERT_EQ(table.rows(), 12);
    EXPECT_EQ(table.id(3), "P3");
    EXPECT_EQ(shown(table.slice(3, 4)), "bore,length|520.5,920.5");
  }
}

TEST_F(LongExports, ATagThatIsStoredOnChangeHoldsItsValue) {
  std::string text = polled("wer,time,was", 60, 0, true);
  for (int i = 0; i < 12; ++i) text += fmt::format("valve,{},{}\n", at(60 * (i * 5 - i % 3) + 1), 20 + i % 2 * 40);
  const Table table = read(text);
  ASSERT_EQ(table.rows(), 60);
  EXPECT_EQ(std::ranges::count_if(table.values.at(3), [](double x) { return std::isnan(x); }), 0);
}

TEST_F(LongExports, TwoReadingsAtOneTimeAreBothKept) {
  EXPECT_EQ(read(polled("tag,time,value", 30, 0) + "c," + at(60 * 29) + ",999\n").values[2].back(), 999);
}

TEST(Pivot, ResumesFromItsSavedState) {
  Pivot pivot(10);
  EXPECT_FALSE(pivot.add(100, 0, 1.5));
  Writer out;
  pivot.save(out);
  Pivot resumed = Pivot::load(Reader(out.serialise()));
  EXPECT_FALSE(resumed.add(103, 1, 2.5));
  const auto row = resumed.add(105, 0, 3.5);
  ASSERT_TRUE(row);
  EXPECT_EQ(row->time, 100);
  EXPECT_EQ(row->values, (std::vector{1.5, 2.5}));
  EXPECT_EQ(resumed.flush()->values, std::vector{3.5});
  EXPECT_FALSE(resumed.flush());
}

TEST_F(Streams, LongAndWideFilesShareModels) {
  const Table from_wide = read(wide(12'000));
  const Table from_long = read(polled("tag,time,value", 30, 3));
  for (const Schema& schema : {from_wide.schema, from_long.schema}) {
    EXPECT_TRUE(shown(stream(polled("tag,time,value", 12'000, 3), schema)) == shown(from_wide));
    EXPECT_GT(chunk_count, 1);
    EXPECT_EQ(shown(stream(polled("x,time,y", 1, 3), schema)), shown(from_wide.slice(0, 1)));
    EXPECT_EQ(shown(stream(wide(30), schema)), shown(from_long));
  }
  EXPECT_TRUE(shown(stream(polled("tag,time,value", 12'000, 3, true), from_long.schema)) == shown(from_wide));
}

TEST_F(Streams, AnUnknownTagAddsNoRows) {
  const Table table = read(polled("tag,time,value", 30, 0));
  EXPECT_EQ(shown(stream(polled("tag,time,value", 30, 0) + "new," + at(90) + ",1\n", table.schema)), shown(table));
  EXPECT_TRUE(says(warned(), {"does not know 'new'"}));
}

TEST_F(Streams, ColumnsGoByName) {
  const Schema schema = read("id,time,a,Öl,kind\n,,bar,l,\nP1,2024-03-13,1.5,2,x\n", {.id = "id"}).schema;
  const Table table = stream("KIND;more;o\u0308l;a\n;;l;mbar\nY;1;3;2,5\nX;1;3;4\n", schema);
  EXPECT_EQ(shown(table), "a,Öl,kind|0.0025,3,Y|0.004,3,x");
  EXPECT_EQ(table.schema.columns[2].levels, (std::vector<std::string>{"x", "Y"}));
  EXPECT_EQ(table.id(1), "2");
  EXPECT_TRUE(says(warned(), {"'more'", "id column 'id'", "time column 'time'"}));
  EXPECT_TRUE(says(refusal([&] { stream("a,oil,kind\n1,2,x\n", schema); }), {"'Öl' is missing", "'oil'"}));
  EXPECT_TRUE(
      says(refusal([&] { stream(polled("tag,time,value", 9, 0), schema); }), {"'Öl' and 'kind' are missing", "'b'"}));
}

TEST_F(Streams, DisorderPastTheFirstChunkIsSortedToo) {
  const std::string text = wide(20) + at(-60) + ",1,2,3\n";
  const Table whole = read(text);
  EXPECT_EQ(stream(text, whole.schema, {.chunk_rows = 4}).row_numbers, whole.row_numbers);
  stream(wide(20), whole.schema, {.chunk_rows = 4});
  EXPECT_EQ(chunk_count, 5);
}

TEST_F(Streams, NewLevelsAreBounded) {
  const Schema schema = read("kind,x\na,1.5\n").schema;
  const Table table = stream(lines("kind,x", 3000, [](int i) { return fmt::format("k{},1", i); }), schema);
  EXPECT_EQ(table.schema.columns[0].levels.size(), 1002);
}

TEST_F(Streams, ASchemaSurvivesSaving) {
  Schema schema = read("id,time,a,kind,none,y\n,,bar,,,\nP1,03/13/2024,1.5,x,,0\nP2,03/14/2024,-9999,y,,0\n",
                       {.id = "id", .label = "y"})
                      .schema;
  schema.time->pivot_tolerance = 27;
  Writer out;
  schema.save(out);
  const Schema loaded = Schema::load(Reader(out.serialise()));
  Writer again;
  loaded.save(again);
  EXPECT_EQ(again.serialise(), out.serialise());
  EXPECT_EQ(loaded.time->date_order, DateOrder::month_first);
  EXPECT_EQ(loaded.time->pivot_tolerance, 27);
  EXPECT_EQ(loaded.columns[0].sentinels, std::vector{-9999.0});
  EXPECT_EQ(loaded.columns[0].high, 1.5);
  EXPECT_EQ(loaded.columns[1].levels.size(), 2);
  EXPECT_EQ(loaded.unused.at(0).name, "none");
}

}  // namespace
}  // namespace andon::testing
