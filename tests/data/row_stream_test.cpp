// Live sources, which must give the records that a file gives.
#include "data/stream/row_stream.hpp"

#include <rapidcheck.h>

#include <numeric>
#include <random>

#include "data/formats/line_buffer.hpp"
#include "reading.hpp"

namespace andon::testing {
namespace {

using data::Progress;

/// Feeds a RowStream as a watch does, and gathers its rows.
class LiveSource {
 public:
  explicit LiveSource(Schema schema, data::StreamOptions options = {})
      : schema_(std::move(schema)), options_(std::move(options)) {
    options_.on_rejected = [this](const std::string& place, const std::string& cause, bool) {
      rejected.push_back(place + ": " + cause);
    };
    stream_.emplace(schema_, options_, ctx_);
    table.values.resize(schema_.columns.size());
  }

  void send(std::string bytes, Progress progress = Progress::more) {
    buffer_.add(bytes);
    while (const auto line = buffer_.next()) stream_->add_line(*line, ++lines_);
    collect(progress);
  }

  void publish(const std::string& topic, const std::string& payload, bool retained = false) {
    stream_->add_message(topic, payload, kMarch13, retained);
    collect(Progress::caught_up);
  }

  void start_file() { stream_->start_file(); }

  void restart() {
    const Writer saved;
    stream_->save(saved);
    stream_.emplace(schema_, options_, ctx_).load(Reader(saved.serialise()));
  }

  const Table& end() {
    if (buffer_.end_line()) stream_->add_line(*buffer_.next(), ++lines_, false);
    collect(Progress::ended);
    return table;
  }

  Table table;
  std::vector<std::string> rejected;

 private:
  void collect(Progress progress) {
    stream_->read(progress, 0);
    stream_->take_counts();
    table.schema = stream_->schema();
    for (const data::StreamRow& row : std::exchange(stream_->rows(), {})) {
      table.row_numbers.push_back(row.number);
      table.times.push_back(row.time);
      table.ids.push_back(row.id);
      for (std::size_t j = 0; j < row.values.size(); ++j) table.values[j].push_back(row.values[j]);
    }
  }

  Schema schema_;
  data::StreamOptions options_;
  Context ctx_;
  std::optional<data::RowStream> stream_;
  data::LineBuffer buffer_;
  std::size_t lines_ = 0;
};

/// A log of `flow`, `heat` and `mode` in a random format, with the blemishes that plant files have.
class RandomLog {
 public:
  explicit RandomLog(std::uint32_t seed) : random_(seed) {
    const std::size_t form = pick(4);  // wide twice as often as long or JSON
    if (form < 3 && pick(2) == 0) text = "\xEF\xBB\xBFPump report" + end_ + "Site" + separator_ + "North" + end_ + end_;
    const std::vector<std::string> header = form == 2
                                                ? std::vector<std::string>{"tag", "time", "value"}
                                                : std::vector<std::string>{"time", "mode", "heat", "flow", "note"};
    if (form < 3) add(header);
    if (form < 2 && pick(2) == 0) add({"", "", "K", "l/h", ""});
    for (std::size_t row = 0, rows = 1 + pick(130); row < rows; ++row) {
      add_readings(row, form);
      if (form < 3 && pick(40) == 0) add(header);
      if (form < 2 && pick(40) == 0) text += "# restart" + end_ + end_;
      if (form < 2 && pick(40) == 0) add({"Average", "", "1", "2", ""});
    }
    if (form < 2 && pick(3) == 0) add({"Max", "", "3", "4", ""});
    if (pick(3) == 0) text.resize(text.size() - end_.size());
  }

  std::size_t pick(std::size_t count) { return random_() % count; }

  std::string text;

 private:
  void add_readings(std::size_t row, std::size_t form) {
    const std::string time = stamp(row);
    const std::string mode = pick(9) == 0 ? "Hand" : "auto";
    if (form == 3) {
      text += fmt::format(R"({{"time":"{}","flow":{},"heat":null{}}})", time, 1000.5 + pick(999),
                          row == 0 || pick(3) == 0 ? R"(,"mode":")" + mode + '"' : "") +
              end_;
    } else if (form == 2) {
      for (const std::string tag : {"flow", "heat", "mode", "other"})
        add({tag, time, tag == "mode" ? mode : reading()});
    } else {
      add({time, mode, reading(), reading(), ""}, true);
    }
  }

  std::string stamp(std::size_t row) const {
    const std::string iso = at(1800.0 * row);
    if (dates_ == 0) return std::to_string(static_cast<std::int64_t>(kMarch13) + 1800 * row);
    return dates_ == 1 ? iso : fmt::format("{}/{}/2024{}", iso.substr(5, 2), iso.substr(8, 2), iso.substr(10));
  }

  std::string reading() {
    if (pick(10) == 0) return std::array{"", "Bad", "-9999", ">3000", "Over Range", "+ 1200"}.at(pick(6));
    std::string number = fmt::format("{:.2f}", 1000 + static_cast<double>(pick(99'999)) / 100);
    if (decimal_comma_) std::ranges::replace(number, '.', ',');
    return number;
  }

  void add(const std::vector<std::string>& cells, bool may_have_note = false) {
    for (const std::string& cell : cells)
      text += (&cell == cells.data() ? "" : separator_) +
              (cell.find(separator_) == std::string::npos ? cell : '"' + cell + '"');
    if (may_have_note && pick(6) == 0)
      text += std::array<std::string, 4>{"\"two" + end_ + end_ + "lines\"", "\"never closed",
                                         "oil" + separator_ + " filter", "geölt"}
                  .at(pick(4));
    text += end_;
  }

  std::mt19937 random_;
  std::string separator_ = std::array{",", ";", "\t"}.at(pick(3));
  std::string end_ = std::array{"\n", "\r\n", "\r"}.at(pick(3));
  bool decimal_comma_ = pick(2) == 0;
  std::size_t dates_ = pick(3);
};

Schema pump_schema() {
  return {.columns = {{.name = "flow", .low = 1000, .high = 2000},
                      {.name = "heat", .low = 1000, .high = 2000, .sparse = true},
                      {.name = "mode", .type = ColumnType::category, .levels = {"Auto"}, .holds = true}},
          .time = TimeSpec{.name = "time", .pivot_tolerance = 10}};
}

std::string pump_rows(int from, int to, double start = 0) {
  return lines("time,flow,heat,mode", to - from, [&](int i) {
    return fmt::format("{},{},1500,auto", at(start + 60.0 * (from + i)), 1000.5 + (from + i) % 999);
  });
}

using RowStreams = Reading;

TEST_F(RowStreams, GiveTheRecordsOfTheFileHoweverItIsCut) {
  EXPECT_TRUE(rc::check([&](std::uint32_t seed) {
    RandomLog log(seed);
    RC_LOG() << log.text;
    const std::string whole = shown(stream(log.text, pump_schema()));
    RC_ASSERT(shown(stream(log.text, pump_schema(), {.chunk_rows = 1 + log.pick(9)})) == whole);
    for (const std::size_t longest : {log.text.size(), std::size_t{400}}) {
      LiveSource source(pump_schema());
      for (std::size_t at = 0, size = 0; at < log.text.size(); at += size) {
        size = 1 + log.pick(at < 200 && longest == 400 ? 20 : longest);
        source.send(log.text.substr(at, size), Progress::caught_up);
        if (log.pick(5) == 0) source.restart();
      }
      RC_ASSERT(shown(source.end()) == whole);
      RC_ASSERT(source.rejected.empty());
    }
  }));
}

TEST_F(RowStreams, GiveEachRowOnceAndInOrderWithinTheLatenessThroughAnyRestart) {
  EXPECT_TRUE(rc::check([&](std::uint8_t restart_at) {
    const auto delays = *rc::gen::nonEmpty(rc::gen::container<std::vector<int>>(rc::gen::inRange(0, 6)));
    std::multimap<int, int> arrivals;
    for (int time = 0; time < std::ssize(delays); ++time) {
      arrivals.emplace(time + delays[time], time);
      if (delays[time] % 2 == 1) arrivals.emplace(time + 20, time);
    }
    LiveSource source(pump_schema(), {.lateness = 5});
    source.send("time;flow;heat;mode\n");
    std::size_t count = 0;
    for (const auto& [arrival, time] : arrivals) {
      source.send(at(time) + ";1500;1500;auto\n");
      if (count++ == restart_at % arrivals.size()) source.restart();
    }
    std::vector<double> expected(delays.size());
    std::iota(expected.begin(), expected.end(), kMarch13);
    RC_ASSERT(source.end().times == expected);
  }));
}

TEST_F(RowStreams, ReadOrRejectAnyBytesAndGoOnWorking) {
  EXPECT_TRUE(rc::check([&] {
    LiveSource source(pump_schema(), {.ordered = false});
    source.send(pump_rows(0, 1));
    const auto pieces =
        rc::gen::element<std::string>(",", "\"", "{", "}", ":", "[", "1e999", "\"flow\":", "\xFF", " ", "7", "t", "\n");
    for (const std::string& piece : *rc::gen::container<std::vector<std::string>>(pieces)) source.send(piece);
    source.send("\n" + at(60) + ",1234.5,1500,auto\n");
    RC_ASSERT(source.end().values[0].back() == 1234.5);
  }));
}

TEST_F(RowStreams, WaitForDatesToShowTheirOrderAndRefuseIfTheyDoNot) {
  const std::string start = "time,flow,heat,mode\n03/05/2024 23:50,1500,1500,auto\n";
  LiveSource settled(pump_schema());
  settled.send(start);
  settled.send("03/06/2024 00:00,1500,1500,auto\n", Progress::caught_up);
  EXPECT_EQ(format_time(settled.end().times.at(0), Clock::calendar), "2024-03-05 23:50:00");
  EXPECT_TRUE(
      says(refusal([&] { LiveSource(pump_schema()).send(start, Progress::caught_up); }), {"'time'", "--date-order"}));
  LiveSource told(pump_schema(), {.read = {.date_order = "dmy"}});
  told.send(start);
  EXPECT_EQ(format_time(told.end().times.at(0), Clock::calendar), "2024-05-03 23:50:00");
}

TEST_F(RowStreams, TellAFileThatWasSavedAgainFromAClockSetBack) {
  LiveSource source(pump_schema());
  source.send(pump_rows(0, 3000));
  source.start_file();
  source.send(pump_rows(100, 3100));
  EXPECT_EQ(source.table.rows(), 3100);
  source.start_file();
  source.send(pump_rows(0, 200, 30));
  EXPECT_EQ(source.end().rows(), 3300);
}

TEST_F(RowStreams, FollowANewHeaderAndItsUnits) {
  Schema schema = pump_schema();
  schema.columns[1].unit = "K";
  LiveSource source(schema);
  source.send(pump_rows(0, 1) + "mode;heat;flow;time\n;°C;;\nauto;1000;1200,5;" + at(60) + "\n");
  source.send("mode;heat;flow;time\n;bar;;\nauto;1000;1200,5;" + at(120) + "\n");
  EXPECT_EQ(shown(source.end().slice(1, source.table.rows())),
            "time,flow,heat,mode|" + at(60) + ",1200.5,1273.15,Auto");
  EXPECT_TRUE(says(source.rejected.at(0), {"'heat'", "bar"}));
}

TEST_F(RowStreams, TakeATopicThatWasAskedForWhateverItIsCalled) {
  for (const auto& [filter, topic] : {std::pair("site/SP", "site/SP"), {"site/+", "site/GenSet"}}) {
    LiveSource source(pump_schema(), {.topic = filter});
    source.publish(topic, fmt::format(R"({{"time":"{}","flow":1100,"heat":5,"mode":"Hand"}})", at(0)));
    EXPECT_EQ(source.end().rows(), 1) << topic;
  }
}

TEST_F(RowStreams, KeepAReadingWhoseStatusIsNoBadQuality) {
  for (const char* status :
       {R"("status":"FAULT")", R"("status":"no error")", R"("alarm_status":4)", R"("quality":100)"}) {
    LiveSource source(pump_schema(), {.topic = "p/#"});
    source.publish("p/flow", fmt::format(R"({{"ts":"{}","value":1100,{}}})", at(0), status));
    EXPECT_EQ(source.end().values[0], std::vector<double>{1100}) << status;
  }
}

TEST_F(RowStreams, TakeArraysQualitiesAndRetainedValuesFromABroker) {
  LiveSource source(pump_schema(), {.topic = "plant/#"});
  const auto reading = [](int minute, double value, const char* more = "") {
    return fmt::format(R"({{"ts":"{}","value":{}{}}})", at(60 * minute), value, more);
  };
  source.publish("p/mode", "Hand", true);
  source.publish("p/flow", "9", true);
  source.publish("p/setpoint/flow", reading(0, 7));
  source.publish("p/flow", reading(0, 1100, R"(,"quality":192)"));
  source.publish("p/heat", reading(0, 0, R"(,"quality":0)"));
  source.publish("p/backup/flow", reading(1, 7));
  source.publish("q/flow", reading(1, 7));
  source.publish("p/flow", "[" + reading(1, 1200) + "," + reading(2, 0, R"(,"q":false)") + "]");
  EXPECT_EQ(shown(source.end()),
            fmt::format("time,flow,heat,mode|{},1100,_,Hand|{},1200,_,Hand|{},_,_,Hand", at(0), at(60), at(120)));
  ASSERT_EQ(source.rejected.size(), 1);
  EXPECT_TRUE(says(source.rejected[0], {"'q/flow'", "'p/flow'"}));
}

}  // namespace
}  // namespace andon::testing
