#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <numeric>

#include "data/live/live_reader.hpp"

namespace andon::testing {
namespace {

Schema live_schema() {
  return {.columns = {{.name = "flow", .low = 1000, .high = 2000},
                      {.name = "mode", .type = ColumnType::category, .levels = {"Auto", "2"}}},
          .time = TimeSpec{.name = "t", .clock = Clock::elapsed}};
}

RC_GTEST_PROP(LiveRows, ComeOnceAndInOrderWithinTheLatenessThroughAnyRestart, (std::uint8_t restart_at)) {
  const auto delays = *rc::gen::container<std::vector<int>>(rc::gen::inRange(0, 6));
  std::multimap<int, int> arrivals;
  for (int time = 0; time < std::ssize(delays); ++time) {
    arrivals.emplace(time + delays[time], time);
    if (delays[time] % 2 == 1) arrivals.emplace(time + 20, time);
  }
  const Context ctx;
  std::optional<data::LiveReader> reader(std::in_place, live_schema(), true, 1, 5, ctx);
  reader->take("", "t;flow;mode", 0);
  std::vector<double> times;
  const auto collect = [&] {
    for (const data::LiveRow& row : std::exchange(reader->rows(), {})) times.push_back(row.time);
  };
  std::size_t count = 0;
  for (const auto& [arrival, time] : arrivals) {
    reader->take("", std::to_string(time) + ";1500;auto", 0);
    collect();
    if (count++ != restart_at % arrivals.size()) continue;
    const Writer saved;
    reader->save(saved);
    reader.emplace(live_schema(), true, 1, 5, ctx).load(Reader(saved.serialise()));
  }
  reader->rest(HUGE_VAL);
  collect();
  std::vector<double> expected(delays.size());
  std::iota(expected.begin(), expected.end(), 0);
  RC_ASSERT(times == expected);
}

RC_GTEST_PROP(LiveRows, AnyBytesAreReadOrRefusedAndLeaveTheReaderWorking, ()) {
  const Context ctx;
  data::LiveReader reader(live_schema(), false, 1, 0, ctx);
  reader.take("", "t,flow,mode", 0);
  const auto pieces =
      rc::gen::element<std::string>(",", "\"", "{", "}", ":", "[", "1e999", "\"flow\":", "\xFF", " ", "7", "t");
  for (const auto& line : *rc::gen::container<std::vector<std::vector<std::string>>>(
           rc::gen::container<std::vector<std::string>>(pieces))) {
    try {
      reader.take("", std::accumulate(line.begin(), line.end(), std::string()), 0);
    } catch (const Error& error) {
      RC_ASSERT(error.code() == ErrorCode::bad_data);
    }
  }
  reader.take("", "123456,1234.5,2", 0);
  RC_ASSERT((reader.rows().back().values == std::vector{1234.5, 1.0}));
}

TEST(LiveCells, KeepTheirMarkWhenTheReadingCollapses) {
  data::CellReader cells({.columns = {{.name = "flow", .low = 47, .high = 53}}});
  for (const double value : {1.234, 50.125, 1.234, 0.051})
    EXPECT_EQ(cells.read(0, std::to_string(value).substr(0, value > 10 ? 6 : 5), false), value);
}

TEST(LiveCells, MeanWhatAFilesCellsDo) {
  data::CellReader cells(live_schema());
  EXPECT_EQ(cells.read(0, "1,234", false), 1234);  // by the healthy range
  EXPECT_EQ(cells.read(0, "1500,5 m3/h", false), 1500.5);
  EXPECT_EQ(cells.read(0, "TRUE", false), 1);
  for (const char* gap : {"", "Bad", "NaN", "-9999", "1e999"})
    EXPECT_TRUE(std::isnan(cells.read(0, gap, false))) << gap;
  EXPECT_EQ(cells.read(1, "AUTO", false), 0);
  EXPECT_EQ(cells.read(1, "2.0", true), 1);
  EXPECT_EQ(cells.read(1, "Hand", false), 2);
}

}  // namespace
}  // namespace andon::testing
