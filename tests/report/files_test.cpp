#include <rapidcheck.h>
#include <sys/resource.h>

#include <csignal>
#include <set>
#include <thread>

#include "report/csv.hpp"
#include "report/made_up_runs.hpp"
#include "report/output_folder.hpp"
#include "report/signal_hold.hpp"
#include "support/support.hpp"

namespace andon::testing {
namespace {

namespace fs = std::filesystem;

std::set<std::string> listing(const std::string& folder) {
  std::set<std::string> names;
  for (const auto& entry : fs::directory_iterator(folder)) names.insert(entry.path().filename());
  return names;
}

TEST(OutputFolder, CommitReplacesOutputsDropsStaleOnesAndLeavesOtherFiles) {
  const TempFolder folder;
  for (const char* name : {"scores.csv", "events.csv", "notes.txt"}) folder.write(name, "earlier");
  OutputFolder out(folder.path());
  const std::string scores(200'000, 'x');
  out.open("scores.csv") << scores << 1;
  out.write("run.json", "{}");
  EXPECT_EQ(contents(folder.path("scores.csv")), "earlier");

  out.commit({"scores.csv", "events.csv", "run.json", "forecast.csv"});
  EXPECT_THAT(listing(folder.path()), ElementsAre("notes.txt", "run.json", "scores.csv"));
  EXPECT_EQ(contents(folder.path("scores.csv")), scores + '1');
  EXPECT_EQ(contents(folder.path("notes.txt")), "earlier");
}

TEST(OutputFolder, AFailedRunRemovesOnlyTheFoldersThatItMade) {
  const TempFolder folder;
  fs::create_directory(folder.path("kept"));
  OutputFolder(folder.path("kept/new/deeper/")).write("scores.csv", "half");
  EXPECT_THAT(listing(folder.path("kept")), IsEmpty());
}

TEST(OutputFolder, RefusesAtOnceWhatCannotBeAFolder) {
  const TempFolder folder;
  const std::string file = folder.write("data.csv", "1");
  for (const std::string& path : {file, file + "/out"}) {
    EXPECT_THAT(refusal([&] { const OutputFolder out(path); }),
                AllOf(HasSubstr(path), HasSubstr("a file is in the way"), HasSubstr("--out")));
  }
  EXPECT_THAT(refusal([] { const OutputFolder out(""); }), HasSubstr("no name"));
}

TEST(OutputFolder, AFolderInAFilesPlaceStopsTheWholeCommit) {
  const TempFolder folder;
  folder.write("scores.csv", "earlier");
  OutputFolder out(folder.path());
  out.write("scores.csv", "new");
  out.write("report.html", "new");
  fs::create_directory(folder.path("report.html"));
  EXPECT_THAT(refusal([&] { out.commit({}); }), HasSubstr("report.html': a folder has that name"));
  EXPECT_EQ(contents(folder.path("scores.csv")), "earlier");
}

TEST(OutputFolder, AFailureHalfwayThroughACommitPutsEarlierFilesBack) {
  const TempFolder folder;
  for (const char* name : {"scores.csv", "events.csv", "run.json"}) folder.write(name, "earlier");
  {
    OutputFolder out(folder.path());
    for (const char* name : {"scores.csv", "report.html", "run.json"}) out.write(name, "new");
    fs::remove(folder.path(*listing(folder.path()).begin() + "/run.json"));
    EXPECT_THAT(refusal([&] { out.commit({"events.csv"}); }), HasSubstr("run.json"));
  }
  EXPECT_THAT(listing(folder.path()), ElementsAre("events.csv", "run.json", "scores.csv"));
  for (const std::string& name : listing(folder.path())) EXPECT_EQ(contents(folder.path(name)), "earlier");
}

TEST(OutputFolder, AFileThatDidNotFitIsNeverCommitted) {
  const TempFolder folder;
  folder.write("scores.csv", "earlier");
  OutputFolder out(folder.path());
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit tight{1000, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tight);
  const std::string message = refusal([&] { out.write("scores.csv", std::string(200'000, 'x')); });
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);

  EXPECT_THAT(message, AllOf(HasSubstr("scores.csv"), HasSubstr("Free some space")));
  EXPECT_EQ(refusal([&] { out.commit({}); }), message);
  EXPECT_EQ(contents(folder.path("scores.csv")), "earlier");
}

TEST(OutputFolderDeathTest, TheNextRunClearsWhatAKilledRunStaged) {
  const TempFolder folder;
  folder.write("scores.csv", "earlier");
  const auto killed_run = [&] {
    OutputFolder out(folder.path());
    out.write("scores.csv", std::string(200'000, 'x'));
    std::raise(SIGKILL);
  };
  EXPECT_EXIT(killed_run(), ::testing::KilledBySignal(SIGKILL), "");
  EXPECT_EQ(contents(folder.path("scores.csv")), "earlier");
  OutputFolder(folder.path()).commit({});
  EXPECT_THAT(listing(folder.path()), ElementsAre("scores.csv"));
}

TEST(SignalHoldDeathTest, ASignalWaitsForTheEndOfTheHold) {
  const auto interrupted = [] {
    const SignalHold hold;
    std::raise(SIGTERM);
    std::fputs("finished", stderr);
  };
  EXPECT_EXIT(interrupted(), ::testing::KilledBySignal(SIGTERM), "finished");
}

TEST(OutputFolder, RunsIntoOneFolderNeverMixTheirFiles) {
  const TempFolder folder;
  const std::vector<std::string> names{"a", "b", "c", "d"};
  const auto run = [&](const std::string& mark) {
    OutputFolder out(folder.path());
    for (const std::string& name : names) out.write(name, mark);
    out.commit(names);
  };
  for (int round = 0; round < 10; ++round) {
    std::thread other(run, "first");
    run("second");
    other.join();
    ASSERT_THAT(listing(folder.path()), ElementsAre("a", "b", "c", "d"));
    for (const std::string& name : names) ASSERT_EQ(contents(folder.path(name)), contents(folder.path("a")));
  }
}

std::string csv_of(const Output& output) {
  std::ostringstream out;
  write_csv_header(out, output.tables.at(0));
  write_csv_lines(out, output.tables.at(0));
  return out.str();
}

TEST(ScoresCsv, WritesChunksInTheFilesOrder) {
  Table rows = pump_rows(0, 3);
  rows.row_numbers = {2, 3, 1};
  Output out;
  write_scores(rows, {{12.345678F, NAN, -0.0F}, {1, 1, 0}, {1, 0, 0}}, Kind::series, out);
  rows = pump_rows(3, 1);
  rows.times = {NAN};
  write_scores(rows, {{0.5F}, {0}, {2}}, Kind::series, out);
  EXPECT_EQ(csv_of(out),
            "id,score,alarm,cause,time\n"
            "1,0,0,Flow,2024-03-13 06:00:02\n"
            "2,12.34568,1,Pressure,2024-03-13 06:00:00\n"
            "3,,1,no readings,2024-03-13 06:00:01\n"
            "4,0.5,0,Mode,\n");
}

TEST(ScoresCsv, ATableHasItsOwnIdsAndNoTime) {
  Table rows = pump_rows(0, 1);
  rows.ids = {"=1+1"};
  rows.schema.columns[kFlow].name = "Bore, 2\"";
  Output out;
  write_scores(rows, {{3}, {1}, {0}}, Kind::table, out);
  EXPECT_EQ(csv_of(out), "id,score,alarm,cause\n'=1+1,3,1,\"Bore, 2\"\"\"\n");
}

TEST(EventsCsv, GivesTimesOrElseRowNumbers) {
  RunResult result = blocked_pump();
  result.events[0].leading.push_back({kMode, 0.12345});
  Output out;
  write_events(result.events, result.scored.schema, out);
  EXPECT_EQ(csv_of(out),
            "start,end,peak,peak_score,start_row,end_row,rows,alarms,beyond_chance,"
            "sensor_1,share_1,sensor_2,share_2,sensor_3,share_3,sensor_4,share_4,sensor_5,share_5\n"
            "2024-03-13 06:10:00,2024-03-13 06:15:00,2024-03-13 06:10:00,50,601,901,301,301,1,"
            "Flow,0.8,Mode,0.123,,,,,,\n");

  result.scored.schema.time.reset();
  out.tables.clear();
  write_events(result.events, result.scored.schema, out);
  EXPECT_THAT(csv_of(out), HasSubstr("\n601,901,601,50,"));
}

TEST(CsvField, DefusesFormulasAndLeavesOrdinaryText) {
  for (const std::string text : {"Flow", "-12", "-1.5e-3", "+24V", "-M1", "-", "a=b", "Température (°C)", "a;b", ""}) {
    EXPECT_EQ(csv_field(text), text);
  }
  for (const std::string text : {"=A1", " =A1", "@SUM(A1)", "+SUM(A1)", "-2+3+cmd|x!A0", "-2+3", "+A1*B1", "--1",
                                 "-2^3", "+1e3-1", "-A1:B2", "＝A1"}) {
    EXPECT_EQ(csv_field(text), '\'' + text);
  }
  EXPECT_EQ(csv_field("\t=A1"), "\t'=A1");
  EXPECT_EQ(csv_field("a;=A1"), "a;'=A1");
}

TEST(CsvField, AnyTextStaysOneCellThatIsNoFormula) {
  EXPECT_TRUE(rc::check([] {
    const auto text = *rc::gen::container<std::string>(rc::gen::elementOf(std::string("a1=@-(,\"\n ;")));
    std::string field = csv_field(text);
    if (field.starts_with('"')) {
      field = field.substr(1, field.size() - 2);
      for (std::size_t at = field.find('"'); at != std::string::npos; at = field.find('"', at + 1)) {
        RC_ASSERT(field[at + 1] == '"');
        field.erase(at, 1);
      }
    } else {
      RC_ASSERT(field.find_first_of(",\"\n") == std::string::npos);
    }
    RC_ASSERT(!field.starts_with('=') && !field.starts_with('@'));
    std::erase(field, '\'');
    RC_ASSERT(field == text);
  }));
}

}  // namespace
}  // namespace andon::testing
