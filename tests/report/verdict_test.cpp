#include "report/verdict.hpp"

#include "report/findings.hpp"
#include "report/made_up_runs.hpp"
#include "report/words.hpp"
#include "support/support.hpp"

namespace andon::testing {
namespace {

using namespace report;

TEST(Summary, SaysWhenWhichSensorAndHow) {
  EXPECT_EQ(blocked_pump().summary(),
            "A fault began at 2024-03-13 06:10:00 and ended at 06:15:00 (5 min). "
            "Flow shows it most: it fell to about 28.5 l/min from a healthy 31 to 33. "
            "In all, 301 of 1,000 rows alarmed, where chance alone would give about 10.");
}

TEST(Summary, OnHealthyDataGivesBothCountsAndTheUnjudgedRows) {
  RunResult result = quiet_series();
  add_event(result, 5, 12, kFlow, false);
  EXPECT_TRUE(result.verdict.is_clear());
  EXPECT_THAT(result.summary(), HasSubstr("Nothing was found beyond the alarms expected by chance. 7 of 1,000 rows"));
  result.verdict.unjudged = 3;
  EXPECT_EQ(result.summary(),
            "Andon cannot say that all is well. "
            "7 of 997 rows alarmed, where chance alone would give about 10. "
            "Andon could not judge 3 rows, for lack of readings.");
  result.verdict.unjudged = 1000;
  EXPECT_THAT(result.summary(), AllOf(HasSubstr("No row could be judged"), Not(HasSubstr("Nothing was found"))));
}

TEST(Summary, LinesThatCouldNotBeReadAreUnjudgedRows) {
  RunResult result = quiet_series();
  result.verdict.add_unread(2);
  EXPECT_FALSE(result.verdict.is_clear());
  EXPECT_EQ(result.verdict.unjudged, 2);
  EXPECT_EQ(result.summary(),
            "Andon cannot say that all is well. 0 of 1,000 rows alarmed, where chance alone would give about 10. "
            "Andon could not read 2 lines of the input, and a fault there would not show.");
}

TEST(Summary, LeadsWithTheStrongestEventAndNamesAnEarlierOne) {
  RunResult result = quiet_series();
  result.scored.schema.time.reset();
  add_event(result, 10, 20, kPressure);
  add_event(result, 30, 700, kPressure, false);
  add_event(result, 980, 1000, kFlow);
  EXPECT_THAT(result.summary(),
              AllOf(HasSubstr("The main fault began at row 1,381 and was still there when the data ends at row 1,400 "
                              "(20 rows). Flow shows"),
                    HasSubstr("There is another case, as early as row 411")));
}

TEST(Summary, GivesTimesAsTheFileDoes) {
  RunResult result = blocked_pump();
  result.scored.schema.time->clock = Clock::time_of_day;
  EXPECT_THAT(result.summary(), HasSubstr("began at 06:10:00 and ended at 06:15:00 (5 min)"));
  result.scored.schema.time->clock = Clock::elapsed;
  EXPECT_THAT(result.summary(), HasSubstr("began at Time 1710310200 and ended at Time 1710310500 (301 rows)"));
}

TEST(Summary, DoesNotKnowWhenAFaultInTheFirstRowBegan) {
  RunResult result = quiet_series();
  add_event(result, 0, 20, kFlow);
  EXPECT_THAT(result.summary(), AllOf(HasSubstr("first row scored"), Not(HasSubstr("began"))));
}

TEST(Summary, SaysThatAFaultEndedOnlyIfThatWasSeen) {
  RunResult result = blocked_pump();
  for (const EventEnding ending : {EventEnding::during_gap, EventEnding::open, EventEnding::overtaken}) {
    result.events[0].ending = ending;
    EXPECT_THAT(result.summary(), AllOf(HasSubstr("at 06:15:00 (5 min)"), Not(HasSubstr("ended"))));
  }
}

TEST(Summary, WithoutTheRowsGivesTheShareOfBlame) {
  const RunResult result = blocked_pump();
  const std::vector<Case> cases = cases_of(result);
  EXPECT_THAT(detection_summary({result.verdict, result.events, cases, result.scored.schema, *result.model}),
              HasSubstr("(5 min). Flow shows it most, with 80% of the blame. In all"));
  EXPECT_THAT(detection_summary({result.verdict, {}, cases, result.scored.schema, *result.model}),
              HasSubstr("(5 min). Flow behaved unlike the healthy rows. In all"));
}

TEST(Summary, OfATableComparesTheTopRowWithSimilarOnes) {
  EXPECT_EQ(table_with_a_bad_row().summary(),
            "Unusual rows were found: 40 of 1,000 rows alarmed, where chance alone would give about 10. "
            "The most unusual is row 411: its Flow is 40 l/min, where similar healthy rows have 31.5 to 32.5. "
            "Flow takes the most blame (80%).");
}

/// The symptom of an event over rows [200, 300), once rows [begin, end) read `value`.
std::string symptom_after(std::size_t column, std::size_t begin, std::size_t end, double value) {
  RunResult result = quiet_series();
  add_event(result, 200, 300, column);
  set_readings(result, begin, end, column, value);
  return symptom(result, result.events[0], column);
}

TEST(Symptom, ClaimsOnlyWhatTheReadingsShow) {
  EXPECT_EQ(
      symptom_after(kFlow, 0, 0, 0),
      "stayed within its healthy range of 31 to 33, so what changed is its behaviour or its relation to the others");
  EXPECT_EQ(symptom_after(kFlow, 200, 300, 33.004), "rose to about 33.004 l/min from a healthy 31 to 33");
  EXPECT_EQ(symptom_after(kFlow, 100, 300, 36),
            "read about 36 l/min, above its healthy range of 31 to 33, as it did just before");
  EXPECT_EQ(symptom_after(kFlow, 250, 251, 12), "dipped as low as 12 l/min, below its healthy range of 31 to 33");
  EXPECT_EQ(symptom_after(kFlow, 200, 300, 32), "held flat at 32 l/min, within its healthy range of 31 to 33");
  EXPECT_EQ(symptom_after(kFlow, 200, 297, 31),
            "ran low, averaging 31 l/min against 32 l/min normally, though within its healthy range of 31 to 33");
  EXPECT_EQ(symptom_after(kFlow, 200, 300, NAN), "gave no readings");
  EXPECT_EQ(symptom_after(kMode, 250, 260, 1), "read 'manual', which no healthy row does");
  EXPECT_THAT(symptom_after(kMode, 0, 0, 0), HasSubstr("kept mostly to its healthy values"));
  EXPECT_EQ(symptom_after(kStrokes, 200, 300, 1200),
            "stood at 1200, and its rise fell to about 0 per row from a healthy 2");
}

TEST(Words, RoundAsAReaderWould) {
  EXPECT_EQ(figure(1234.5678, 300), "1235");
  EXPECT_EQ(figure(1'000'000.0273, 0.01), "1000000.027");
  EXPECT_EQ(figure(-0.001, 5), "0");
  EXPECT_EQ(figure(2.5e-12), "2.5e-12");
  EXPECT_EQ(percent(0.618), "62%");
  EXPECT_EQ(percent(0.9996), "99.96%");
  EXPECT_EQ(percent(0.00004), "0.004%");
  EXPECT_EQ(duration(0.0042), "4.2 ms");
  EXPECT_EQ(duration(3590), "1 h");
  EXPECT_EQ(duration(12'000), "3 h 20 min");
  EXPECT_EQ(duration(3 * 86'400), "3 days");
  EXPECT_EQ(shortened("a\x1b°C", 3), "a …");
}

}  // namespace
}  // namespace andon::testing
