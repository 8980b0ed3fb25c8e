#include <rapidcheck.h>

#include <algorithm>

#include "report/made_up_runs.hpp"
#include "report/save.hpp"
#include "support/support.hpp"
#include "tasks/detect/thinning.hpp"

namespace andon::testing {
namespace {

int shell(const std::string& command) { return std::system(command.c_str()); }  // NOLINT(bugprone-command-processor)

using namespace report;

std::size_t occurrences(const std::string& text, const std::string& part) {
  std::size_t count = 0;
  for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

/// Puts `text` wherever a user's file or command line can.
RunResult with_text_everywhere(RunResult result, const std::string& text) {
  for (ColumnSpec& column : result.scored.schema.columns) {
    column.name = column.unit = text;
    for (std::string& level : column.levels) level = text;
  }
  for (ColumnProfile& column : result.profile.columns) {
    column.name = column.unit = text;
    column.remarks = {text};
  }
  result.scored.schema.time->name = result.profile.kind_reason = result.task = text;
  result.scored.schema.unused = {{.name = text, .reason = text}};
  result.scored.ids.assign(result.scored.rows(), text);
  result.sources = {{.name = text, .format = text, .gap_markers = {{{text, 2}}}}};
  result.warnings = {text};
  result.sop = {text, {{text, text}}, {{text, 1, text}}, {{text, text, 1}}};
  return result;
}

TEST(Thinning, KeepsEveryBucketsExtremesInOrder) {
  EXPECT_TRUE(rc::check([](const std::vector<int>& numbers) {
    std::vector<double> values;
    values.reserve(numbers.size());
    for (const int number : numbers) values.push_back(number % 5 == 0 ? NAN : static_cast<double>(number));
    const auto any = [](std::size_t end) { return *rc::gen::inRange<std::size_t>(1, end); };
    const std::vector<Zone> zones{{0, values.size(), any(10)}, {any(50), any(120), any(10)}};
    const std::vector<std::size_t> ends = bucket_ends(values.size(), zones);
    const std::vector<std::size_t> kept = extreme_rows(values, ends);

    RC_ASSERT(ends.size() <= zones[0].buckets + zones[1].buckets + 3);
    RC_ASSERT(kept.size() <= 2 * ends.size());
    RC_ASSERT(std::ranges::adjacent_find(kept, std::greater_equal()) == kept.end());
    for (std::size_t row = 0; row < values.size(); ++row) {
      const auto bucket = std::ranges::upper_bound(ends, row);
      RC_ASSERT(bucket != ends.end());
      const auto covered = [&](double sign) {
        return std::ranges::any_of(kept, [&](std::size_t other) {
          return std::ranges::upper_bound(ends, other) == bucket && sign * values[other] >= sign * values[row];
        });
      };
      RC_ASSERT(std::isnan(values[row]) || (covered(1) && covered(-1)));
    }
  }));
}

TEST(Page, PutsTheVerdictFirstAndAllowsNoNetwork) {
  const std::string page = report_html(blocked_pump());
  EXPECT_THAT(page, AllOf(HasSubstr("<h1>Fault found, showing in Flow</h1>"), HasSubstr("default-src 'none'"),
                          HasSubstr("healthy history, not scored"), HasSubstr("SHA-256 c0ffee"),
                          HasSubstr("Permission is hereby granted"), Not(HasSubstr("are thinned"))));
  std::size_t previous = 0;
  for (const std::string id : {"verdict", "score", "events", "sensors", "quality", "audit"}) {
    const std::size_t at = page.find("<section id=\"" + id);
    EXPECT_TRUE(at != std::string::npos && at > previous) << id;
    previous = at;
  }
}

TEST(Page, IsGreenOnlyWhenEveryRowWasJudged) {
  RunResult result = quiet_series();
  EXPECT_THAT(report_html(result), HasSubstr(R"(id="verdict" class="good")"));
  result.verdict.unjudged = 1;
  result.scores.score[7] = NAN;
  EXPECT_THAT(report_html(result),
              AllOf(HasSubstr(R"(id="verdict" class="fair")"), HasSubstr("could not judge 1 row")));
}

TEST(Page, IsNotGreenWhenFarMoreRowsAlarmedThanExpected) {
  RunResult result = quiet_series();
  add_event(result, 100, 300, kFlow, false);
  EXPECT_THAT(report_html(result),
              AllOf(HasSubstr(R"(id="verdict" class="fair")"), HasSubstr("Those are many or high")));
}

TEST(Page, OfATableHasActualAndExpectedValuesAndNoScript) {
  EXPECT_THAT(
      report_html(table_with_a_bad_row()),
      AllOf(HasSubstr("<b>40 l/min</b>"), HasSubstr(">31.5 to 32.5<"), HasSubstr("<b>'manual'</b>"),
            HasSubstr("<title>960 rows</title>"), HasSubstr("<title>40 rows</title>"), Not(HasSubstr("<script"))));
}

TEST(Page, WithLabelsSetsF1BesideAlwaysAlarming) {
  RunResult result = blocked_pump();
  result.metrics = {700, 300, 0.95, 0.9, 0.01, 0.8, 0.97, 0.877, 0.9, 0.462, {{0.01, 0.8, 0.97}, {1, 1, 0.3}}};
  EXPECT_THAT(report_html(result),
              AllOf(HasSubstr("<b>0.877</b><span>F1; always alarming gives 0.462"), HasSubstr("ROC curve, area 0.950"),
                    HasSubstr("Precision-recall, average 0.900")));
  result.metrics = {.healthy = 1000, .false_alarm_rate = 0.01};
  EXPECT_THAT(report_html(result), AllOf(HasSubstr("of healthy rows alarmed"), Not(HasSubstr("ROC curve"))));
}

TEST(Page, OfAHugeRunIsSmallAndKeepsItsPeaks) {
  RunResult result = blocked_pump(1'000'000);
  for (std::size_t row = 1000; row < 999'000; row += 25) add_event(result, row, row + 2, row % 4);
  result.scored.values[kFlow][777'777] = -123.25;
  result.profile.columns.resize(5000, result.profile.columns[kFlow]);
  result.warnings.assign(5000, std::string(5000, '<'));
  const std::string page = report_html(result);
  EXPECT_LT(page.size(), 5'000'000);
  for (const char* part : {",-123.25,", "lowest and highest of every 501 rows", "50 of 39,921 events;",
                           "150 of 5,000 columns;", "50 of 5,000 warnings;"}) {
    EXPECT_EQ(occurrences(page, part), 1) << part;
  }
}

class Browser : public ::testing::Test {
 protected:
  void SetUp() override {}

  /// The page once its script has run, in a time zone far from UTC.
  std::string open(const RunResult& result) const {
    const std::string command = "HOME='" + folder_.path() + "' TZ=Asia/Tokyo timeout 120 chromium --headless " +
                                "--no-sandbox --disable-gpu --disable-background-networking --enable-logging=stderr " +
                                "--window-size=1200,900 --dump-dom 'file://" +
                                folder_.write("report.html", report_html(result)) + "' >'" + folder_.path("dom") +
                                "' 2>'" + folder_.path("log") + "'";
    EXPECT_EQ(shell(command), 0);
    EXPECT_THAT(contents(folder_.path("log")), Not(HasSubstr(":CONSOLE")));
    return contents(folder_.path("dom"));
  }

 private:
  TempFolder folder_;
};

TEST_F(Browser, DrawsTheChartsInTheFilesTimeAndKeepsMarkupAsText) {
  RunResult result = blocked_pump();
  add_event(result, 700, 720, kMode);
  const std::string dom = open(with_text_everywhere(result, "</script><hr id=x>\\\"'{}<!--"));
  EXPECT_EQ(occurrences(dom, "data-drawn=\"2024-03-13 05:59:59"), 4);
  EXPECT_EQ(occurrences(dom, ">06:10</div>"), 4);
  EXPECT_EQ(occurrences(dom, "<hr id=\"x\""), 0);
  EXPECT_EQ(occurrences(dom, "<h1>Fault found, showing in &lt;/script&gt;&lt;hr id=x&gt;\\\"'{}&lt;!--</h1>"), 1);
}

TEST(Page, OfATableKeepsMarkupAsText) {
  EXPECT_EQ(occurrences(report_html(with_text_everywhere(table_with_a_bad_row(), "\"><hr>")), "<hr"), 0);
}

}  // namespace
}  // namespace andon::testing
