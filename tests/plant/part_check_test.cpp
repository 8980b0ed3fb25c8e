#include "plant/part_check.hpp"

#include <gtest/gtest.h>

namespace andon::testing {
namespace {

using plant::PartCheck;

TEST(PartCheck, TakesAPictureFromBeforeOrAfterTheTriggerWithinTheTimeout) {
  PartCheck check(2, 0);
  check.add_picture(1, true, 10, 10.1);
  EXPECT_EQ(check.verdict_on(1, 11), PartCheck::kGood);
  EXPECT_EQ(check.verdict_on(2, 12), PartCheck::kPending);
  check.add_picture(2, false, 12.5, 13);
  check.add_picture(2, true, 12.6, 13.1);
  EXPECT_EQ(check.verdict_on(2, 13.2), PartCheck::kNotGood);
  check.add_picture(3, true, 14, 19);
  EXPECT_EQ(check.verdict_on(3, 19.5), PartCheck::kPending);
  check.add_picture(3, true, 21, 21.6);
  EXPECT_EQ(check.verdict_on(3, 21.7), PartCheck::kTooLate);
}

TEST(PartCheck, GivesAReusedNumberNoVerdictOfAPictureThatWaitedToBeScored) {
  for (const bool is_old_good : {true, false}) {
    PartCheck check(2, 0);
    check.verdict_on(7, 10);
    check.verdict_on(8, 10.3);
    check.verdict_on(7, 10.6);
    check.add_picture(7, is_old_good, 10.1, 10.8);
    EXPECT_EQ(check.verdict_on(7, 10.9), PartCheck::kPending);
    check.add_picture(7, !is_old_good, 10.7, 11);
    EXPECT_EQ(check.verdict_on(7, 11.1), is_old_good ? PartCheck::kNotGood : PartCheck::kGood);
  }
}

TEST(PartCheck, PassesNoPartOnThePictureThatAnEarlierOneNeverGot) {
  PartCheck check(2, 0);
  check.verdict_on(7, 10);
  check.verdict_on(0, 13);
  check.verdict_on(7, 14);
  check.add_picture(7, true, 14.1, 14.2);
  EXPECT_EQ(check.verdict_on(7, 17), PartCheck::kTooLate);
  check.verdict_on(0, 17);
  check.verdict_on(7, 18);
  check.add_picture(7, true, 18.1, 18.2);
  EXPECT_EQ(check.verdict_on(7, 18.3), PartCheck::kGood);

  check.verdict_on(8, 20);
  check.verdict_on(0, 23);
  check.verdict_on(8, 200);
  check.add_picture(8, true, 200.1, 200.2);
  EXPECT_EQ(check.verdict_on(8, 200.3), PartCheck::kGood);
}

TEST(PartCheck, KeepsUpWithAPlcThatHasFewNumbers) {
  for (const double delay : {-0.1, 0.1}) {
    PartCheck check(2, 0);
    for (int part = 0; part < 20; ++part) {
      const auto number = static_cast<std::uint16_t>(1 + part % 2);
      const double time = 10 + 0.5 * part;
      if (delay > 0) check.verdict_on(number, time);
      check.add_picture(number, part % 3 > 0, time + delay, time + delay + 0.05);
      EXPECT_EQ(check.verdict_on(number, time + 0.2), part % 3 > 0 ? PartCheck::kGood : PartCheck::kNotGood) << part;
    }
  }
}

TEST(PartCheck, TakesNoPictureFromBeforeItsStart) {
  PartCheck check(2, 10);
  check.verdict_on(7, 10.5);
  check.add_picture(7, true, 9.9, 10.6);
  EXPECT_EQ(check.verdict_on(7, 10.7), PartCheck::kPending);
}

}  // namespace
}  // namespace andon::testing
