#include "tasks/inspect/loop.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "support/support.hpp"
#include "tasks/inspect/decision.hpp"

namespace andon::testing {
namespace {

using namespace inspection;

/// The states by their initials (Plan, Tool, Reason, reFlect), then the outcome.
std::string walk(const Settings& settings, std::string_view opinions, bool wants_tools = true) {
  Loop loop(settings);
  std::string path;
  while (loop.state() != Loop::State::done) {
    path += "PTRF"[static_cast<int>(loop.state())];
    if (loop.state() == Loop::State::use_tool) {
      loop.used_tool();
    } else if (loop.state() == Loop::State::reason) {
      loop.reasoned(static_cast<Opinion>(std::string_view("nau").find(opinions.at(0))));
      opinions.remove_prefix(1);
    } else {
      loop.directed(wants_tools);
    }
  }
  return path + ' ' + std::string(name_of(loop.outcome()));
}

TEST(Loop, TakesThePapersPaths) {
  EXPECT_EQ(walk({}, "a"), "PTR anomalous");
  EXPECT_EQ(walk({}, "nnn"), "PTRFTRFTR normal");
  EXPECT_EQ(walk({}, "nna", false), "PRFRFR anomalous");
  EXPECT_EQ(walk({}, "nnunnn"), "PTRFTRFTRFTRFTRFR normal");
  EXPECT_EQ(walk({}, "nununn", false), "PRFRFRFRFRFR needs_review");
  EXPECT_EQ(walk({.confirmations = 1, .most_tools = 0}, "un"), "PRFR normal");
  EXPECT_EQ(walk({.without = {Feature::reflection}}, "n"), "PTR normal");
  EXPECT_EQ(walk({.without = {Feature::reflection}}, "u"), "PTR needs_review");
}

RC_GTEST_PROP(Loop, KeepsItsLimitsAndPassesOnlyAfterEnoughNormalsInARow, ()) {
  const Settings settings{.confirmations = *rc::gen::inRange<std::size_t>(1, 5),
                          .most_calls = *rc::gen::inRange<std::size_t>(2, 20),
                          .most_tools = *rc::gen::inRange<std::size_t>(0, 8)};
  const auto opinions = *rc::gen::container<std::string>(10, rc::gen::elementOf(std::string("nnnnuua")));
  const std::string path = walk(settings, opinions);
  const auto count = [&](char state) { return static_cast<std::size_t>(std::ranges::count(path, state)); };
  RC_ASSERT(count('P') + count('R') + count('F') <= settings.most_calls);
  RC_ASSERT(count('T') <= settings.most_tools);

  const std::string heard = opinions.substr(0, settings.most_calls / 2);
  const std::size_t passes_at = heard.find(std::string(settings.confirmations, 'n'));
  RC_ASSERT(path.ends_with(" normal") == (passes_at < heard.find('a')));
  RC_ASSERT(path.ends_with(" anomalous") == (heard.find('a') < passes_at));
}

RC_GTEST_PROP(Score, LiesOnItsVerdictsSideOfTheThresholdAndKeepsItsOrder, ()) {
  const double low = *rc::gen::inRange(0, 3000) / 100.0;
  const double high = low + 0.01;
  const double threshold = *rc::gen::inRange(1, 60) / 10.0;
  RC_ASSERT(beside_threshold(high, Outcome::normal, threshold) < threshold);
  RC_ASSERT(beside_threshold(low, Outcome::anomalous, threshold) >= threshold);
  for (const Outcome outcome : {Outcome::normal, Outcome::anomalous, Outcome::needs_review})
    RC_ASSERT(beside_threshold(low, outcome, threshold) < beside_threshold(high, outcome, threshold));
}

TEST(Score, StaysTheDetectorsWhereTheAgentAgrees) {
  EXPECT_EQ(beside_threshold(0.7, Outcome::normal, 2), 0.7);
  EXPECT_EQ(beside_threshold(5, Outcome::anomalous, 2), 5);
}

}  // namespace
}  // namespace andon::testing
